// What happens to a finished sum: dst = stage(alpha sum + bias + beta c).
#pragma once

#include "args/matmul.h"
#include "output_stage.h"

/// The tensors of one batch item, as a base and an offset in elements.
typedef struct {
    Source bias, multipliers, c;
    Target dst;
    uint batch, c_at, dst_at;
} Results;

#define RESULT_PARAMETERS INPUT(bias), INPUT(multipliers), INPUT_IN_PLACE(c), OUTPUT(dst)
#define OPEN_RESULTS(batch, at)                                                                                        \
    { TENSOR(bias), TENSOR(multipliers), TENSOR(c), TENSOR(dst), batch, (at).s2, (at).s3 }

INLINE uint result_offset(ResultLayout layout, uint row, uint column) {
    return row * layout.row_stride + column * layout.column.stride;
}

/// Where a row of dst starts.
INLINE uint dst_row_at(const EpilogueArgs* args, Results results, uint row) {
    const uint at = results.dst_at + row * args->dst.row_stride;
    if (!DST_HAS_GAPS)
        return at;
    uint lines = row;
    peel(&lines, args->dst_gaps.width);
    uint images = lines;
    peel(&images, args->dst_gaps.height);
    return at + lines * args->dst_gaps.after_line + images * args->dst_gaps.after_image;
}

// The host promises with WHOLE_VECTORS that every vector is dense, and wholly inside or wholly outside.
#ifndef WHOLE_VECTORS
#define WHOLE_VECTORS 0
#endif

INLINE vec read_results(int type, Source tensor, uint at, Step step, int count) {
    return WHOLE_VECTORS ? load_vec(type, tensor, count > 0 ? at : 0) : gather(type, tensor, at, step, count);
}

/// How many lanes of the vector at this place lie inside dst.
INLINE int lanes_inside(const EpilogueArgs* args, uint row, uint column) {
    return row < args->m && column < args->n ? args->n - column : 0;
}

INLINE vec load_bias(const EpilogueArgs* args, Results results, uint column) {
    if (!args->bias.present)
        return 0;
    const uint at = result_offset(args->bias, results.batch, column);
    return read_results(BIAS_TYPE, results.bias, at, args->bias.column, lanes_inside(args, 0, column));
}

/// Integers wait for `with_late_bias`.
INLINE vec add_bias(const EpilogueArgs* args, vec sum, vec bias) {
    return QUANTIZED ? sum : (lane)args->alpha * sum + bias;
}

INLINE bool has_c(const EpilogueArgs* args) { return !QUANTIZED && args->c.present; }

INLINE vec add_c(const EpilogueArgs* args, Results results, uint row, uint column, vec value) {
    const uint at = results.c_at + result_offset(args->c, row, column);
    return value +
           (lane)args->beta * read_results(C_TYPE, results.c, at, args->c.column, lanes_inside(args, row, column));
}

INLINE void store_result(const EpilogueArgs* args, Results results, uint row, uint column, Totals totals) {
    const int count = lanes_inside(args, row, column);
    const ResultLayout table = args->multipliers;
    const vec value = output_stage(&args->stage, totals, results.multipliers,
                                   result_offset(table, results.batch, column), table.column.stride, count);
    const uint at = dst_row_at(args, results, row) + column * args->dst.column.stride;
    if (!WHOLE_VECTORS)
        scatter(DST_TYPE, results.dst, at, args->dst.column, count, value);
    else if (count > 0)
        store_vec(DST_TYPE, results.dst, at, value);
}

/// All the steps above, for one vector.
INLINE void finish(const EpilogueArgs* args, Results results, uint row, uint column, vec sum) {
    const vec bias = load_bias(args, results, column);
    vec value = add_bias(args, sum, bias);
    if (has_c(args))
        value = add_c(args, results, row, column, value);
    store_result(args, results, row, column, with_late_bias(value, bias));
}
