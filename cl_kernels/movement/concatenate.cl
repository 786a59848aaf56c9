// Copies up to eight inputs to their places in dst. Each has its own run of work-groups. Vectors are whole.
#include "args/concatenate.h"
#include "quantize.h"

INLINE void move_part(const INDEXED ConcatInput* part, uint index, SrcPtr src, DstPtr dst, QuantParams to) {
    if (index >= part->count)
        return;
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
    vec value = load_vec(SRC_TYPE, src, from);
#if REQUANTIZES
    const QuantParams own = {part->params.scale, part->params.zero_point};
    value = rint(div_rn(dequantize(SRC_TYPE, value, own), to.scale) + to.zero_point);
#endif
    store_vec(DST_TYPE, dst, at, value);
}

KERNEL void concatenate(INPUT(src0), INPUT(src1), INPUT(src2), INPUT(src3), INPUT(src4), INPUT(src5), INPUT(src6),
                        INPUT(src7), OUTPUT(dst), SCALARS(ConcatenateArgs args)) {
    const SrcPtr sources[CONCAT_MAX_INPUTS] = {TENSOR(src0), TENSOR(src1), TENSOR(src2), TENSOR(src3),
                                               TENSOR(src4), TENSOR(src5), TENSOR(src6), TENSOR(src7)};
    const INDEXED ConcatInput* const parts = args.parts;
    const uint group = get_group_id(0);
    UNROLL
    for (int i = 0; i < CONCAT_MAX_INPUTS; ++i) {
        const uint first = i == 0 ? 0 : parts[i - 1].end_group;
        if (group >= first && group < parts[i].end_group)
            move_part(&parts[i], (group - first) * GROUP_SIZE + get_local_id(0), sources[i], TENSOR(dst), args.dst);
    }
}
