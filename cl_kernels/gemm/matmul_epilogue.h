// What happens to a finished sum: dst = stage(alpha sum + bias + beta c).
#pragma once

#include "args/matmul.h"
#include "gemm/output_stage.h"

/// The tensors of one batch item, as a base and an offset in elements.
typedef struct {
    SrcPtr bias, multipliers, c;
    DstPtr dst;
    uint batch, c_at, dst_at;
    OperandTensors operands;
} EpilogueTensors;

#define EPILOGUE_PARAMETERS INPUT(bias), INPUT(multipliers), INPUT_IN_PLACE(c), OUTPUT(dst)
#define EPILOGUE_TENSORS(batch, at)                                                                                    \
    { TENSOR(bias), TENSOR(multipliers), TENSOR(c), TENSOR(dst), batch, (at).s2, (at).s3, FUSED_TENSORS }

INLINE uint result_offset(ResultLayout layout, uint row, uint column) {
    return row * layout.row_stride + column * layout.column.stride;
}

/// Where a row of dst starts.
INLINE uint dst_row_at(const EpilogueArgs* args, EpilogueTensors tensors, uint row) {
    const uint at = tensors.dst_at + row * args->dst.row_stride;
    if (!DST_HAS_GAPS)
        return at;
    uint lines = row;
    divmod(&lines, args->dst_gaps.width);
    uint images = lines;
    divmod(&images, args->dst_gaps.height);
    return at + lines * args->dst_gaps.after_line + images * args->dst_gaps.after_image;
}

// The host promises with WHOLE_VECTORS that every vector is dense, and wholly inside or wholly outside.
#ifndef WHOLE_VECTORS
#define WHOLE_VECTORS 0
#endif

INLINE vec read_results(int type, SrcPtr tensor, uint at, LaneStride lanes, int count) {
    return WHOLE_VECTORS ? load_vec(type, tensor, count > 0 ? at : 0) : load_strided(type, tensor, at, lanes, count);
}

/// How many lanes of the vector at this place lie inside dst.
INLINE int lanes_inside(const EpilogueArgs* args, uint row, uint column) {
    return row < args->m && column < args->n ? args->n - column : 0;
}

INLINE vec load_bias(const EpilogueArgs* args, EpilogueTensors tensors, uint column) {
    if (!args->bias.present)
        return 0;
    const uint at = result_offset(args->bias, tensors.batch, column);
    return read_results(BIAS_TYPE, tensors.bias, at, args->bias.column, lanes_inside(args, 0, column));
}

/// Integers wait for `with_late_bias`.
INLINE vec add_bias(scalar_t alpha, vec sum, vec bias) { return QUANTIZED ? sum : alpha * sum + bias; }

INLINE bool has_c(const EpilogueArgs* args) { return !QUANTIZED && args->c.present; }

INLINE vec add_c(const EpilogueArgs* args, EpilogueTensors tensors, uint row, uint column, vec value) {
    const uint at = tensors.c_at + result_offset(args->c, row, column);
    return value +
           (scalar_t)args->beta * read_results(C_TYPE, tensors.c, at, args->c.column, lanes_inside(args, row, column));
}

INLINE uint dst_at(const EpilogueArgs* args, EpilogueTensors tensors, uint row, uint column) {
    return dst_row_at(args, tensors, row) + column * args->dst.column.stride;
}

INLINE vec final_value(const EpilogueArgs* args, EpilogueTensors tensors, uint row, uint column, Totals totals) {
    const ResultLayout table = args->multipliers;
    return output_stage(&args->stage, &tensors.operands, dst_at(args, tensors, row, column), totals,
                        tensors.multipliers, result_offset(table, tensors.batch, column), table.column.stride,
                        lanes_inside(args, row, column));
}

INLINE void store_result(const EpilogueArgs* args, EpilogueTensors tensors, uint row, uint column, vec value) {
    const int count = lanes_inside(args, row, column);
    const uint at = dst_at(args, tensors, row, column);
    if (!WHOLE_VECTORS)
        store_strided(DST_TYPE, tensors.dst, at, args->dst.column, count, value);
    else if (count > 0)
        store_vec(DST_TYPE, tensors.dst, at, value);
}

/// All the steps above, for one vector.
INLINE void apply_epilogue(const EpilogueArgs* args, EpilogueTensors tensors, uint row, uint column, vec sum) {
    const vec bias = load_bias(args, tensors, column);
    vec value = add_bias(args->alpha, sum, bias);
    if (has_c(args))
        value = add_c(args, tensors, row, column, value);
    store_result(args, tensors, row, column, final_value(args, tensors, row, column, with_late_bias(value, bias)));
}
