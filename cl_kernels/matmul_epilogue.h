// What happens to a finished sum: dst = activation(alpha sum + bias + beta c).
#pragma once

#include "activation.h"
#include "args/matmul.h"

/// The tensors of one batch item, as a base and an offset in elements.
typedef struct {
    Source bias, c;
    Target dst;
    uint bias_at, c_at, dst_at;
} Results;

#define RESULT_PARAMETERS INPUT(bias), INPUT_IN_PLACE(c), OUTPUT(dst)
#define OPEN_RESULTS(epilogue, batch, at)                                                                              \
    { TENSOR(bias), TENSOR(c), TENSOR(dst), (batch) * (epilogue).bias_batch_stride, (at).s2, (at).s3 }

INLINE uint result_offset(ResultLayout layout, uint row, uint column) {
    return row * layout.row_stride + column * layout.column.stride;
}

/// How many lanes of the vector at this place lie inside dst.
INLINE int lanes_inside(const EpilogueArgs* args, uint row, uint column) {
    return row < args->m && column < args->n ? args->n - column : 0;
}

INLINE vec load_bias(const EpilogueArgs* args, Results results, uint column) {
    if (!args->bias.present)
        return 0;
    const uint at = results.bias_at + result_offset(args->bias, 0, column);
    return gather(TYPE, results.bias, at, args->bias.column, lanes_inside(args, 0, column));
}

INLINE vec add_c(const EpilogueArgs* args, Results results, uint row, uint column, vec value) {
    const uint at = results.c_at + result_offset(args->c, row, column);
    return value + args->beta * gather(TYPE, results.c, at, args->c.column, lanes_inside(args, row, column));
}

INLINE void store_result(const EpilogueArgs* args, Results results, uint row, uint column, vec value) {
    const uint at = results.dst_at + result_offset(args->dst, row, column);
    scatter(DST_TYPE, results.dst, at, args->dst.column, lanes_inside(args, row, column),
            activate(value, args->activation));
}

/// The three steps above, for one vector.
INLINE void finish(const EpilogueArgs* args, Results results, uint row, uint column, vec sum) {
    vec value = args->alpha * sum + load_bias(args, results, column);
    if (args->c.present)
        value = add_c(args, results, row, column, value);
    store_result(args, results, row, column, value);
}
