// Copies up to eight inputs to their places in dst.
#pragma once

#include "args/concatenate.h"
#include "quantize.h"

#define CONCATENATE_PARAMETERS                                                                                         \
    INPUT(src0), INPUT(src1), INPUT(src2), INPUT(src3), INPUT(src4), INPUT(src5), INPUT(src6), INPUT(src7),            \
        OUTPUT(dst), SCALARS(ConcatenateArgs args)
#define SOURCES                                                                                                        \
    { TENSOR(src0), TENSOR(src1), TENSOR(src2), TENSOR(src3), TENSOR(src4), TENSOR(src5), TENSOR(src6), TENSOR(src7) }

/// In the input and in dst.
INLINE uint2 offsets_in(const INDEXED ConcatInput* part, uint index) {
    uint from = 0;
    uint at = part->dst_at;
    UNROLL
    for (int axis = 0; axis < CONCAT_RANK; ++axis) {
        const INDEXED FastDivisor* const size = &part->sizes[axis < CONCAT_RANK - 1 ? axis : 0];
        const uint position =
            axis < CONCAT_RANK - 1 ? divmod(&index, (FastDivisor){size->value, size->magic, size->shift}) : index;
        from += position * part->src_strides[axis];
        at += position * part->dst_strides[axis];
    }
    return (uint2)(from, at);
}

INLINE vec requantized(const INDEXED ConcatInput* part, vec value, QuantParams to) {
#if REQUANTIZES
    const QuantParams own = {part->params.scale, part->params.zero_point};
    value = rint(div_rn(dequantize(SRC_TYPE, value, own), to.scale) + to.zero_point);
#endif
    return value;
}
