// Each input has its own run of work-groups. Vectors are whole.
#include "movement/concatenate.h"

INLINE void move_part(const INDEXED ConcatInput* part, uint index, SrcPtr src, DstPtr dst, QuantParams to) {
    if (index >= part->count)
        return;
    const uint2 at = offsets_in(part, index);
    store_vec(DST_TYPE, dst, at.s1, requantized(part, load_vec(SRC_TYPE, src, at.s0), to));
}

KERNEL void concatenate(CONCATENATE_PARAMETERS) {
    const SrcPtr sources[CONCAT_MAX_INPUTS] = SOURCES;
    const INDEXED ConcatInput* const parts = args.parts;
    const uint group = get_group_id(0);
    UNROLL
    for (int i = 0; i < CONCAT_MAX_INPUTS; ++i) {
        const uint first = i == 0 ? 0 : parts[i - 1].end_group;
        if (group >= first && group < parts[i].end_group)
            move_part(&parts[i], (group - first) * GROUP_SIZE + get_local_id(0), sources[i], TENSOR(dst), args.dst);
    }
}
