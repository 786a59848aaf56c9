// A work-item takes the same share of every input, so that it fills a stretch of dst while that is in the cache.
#include "movement/concatenate.h"

/// Within one line. The last vector may overlap the one before it.
INLINE void move_run(const INDEXED ConcatInput* part, SrcPtr src, DstPtr dst, uint2 at, uint length, QuantParams to) {
    const LaneStride from = {part->src_strides[0], false}, onto = {part->dst_strides[0], false};
    const bool is_dense = from.stride == 1 && onto.stride == 1 && length >= VEC;
    for (uint i = 0; is_dense && i < length; i += VEC) {
        const uint own = min(i, length - VEC);
        prefetch_line(address_of(SRC_TYPE, src, at.s0 + own) + PREFETCH_DISTANCE);
        prefetch_line(address_of(DST_TYPE, dst, at.s1 + own) + 4 * PREFETCH_DISTANCE);
        store_vec(DST_TYPE, dst, at.s1 + own, requantized(part, load_vec(SRC_TYPE, src, at.s0 + own), to));
    }
    for (uint i = 0; !is_dense && i < length; i += VEC)
        store_strided(DST_TYPE, dst, at.s1 + i * onto.stride, onto, length - i,
                      requantized(part, load_strided(SRC_TYPE, src, at.s0 + i * from.stride, from, length - i), to));
}

KERNEL void concatenate_cpu(CONCATENATE_PARAMETERS) {
    const SrcPtr sources[CONCAT_MAX_INPUTS] = SOURCES;
    const ulong group = get_group_id(0), groups = get_num_groups(0);
    for (int i = 0; i < CONCAT_MAX_INPUTS; ++i) {
        const INDEXED ConcatInput* const part = &args.parts[i];
        const uint line = part->sizes[0].value, end = part->count * (group + 1) / groups;
        uint index = part->count * group / groups;
        for (uint length = index < end ? line - index % line : 0; index < end; index += length, length = line)
            move_run(part, sources[i], TENSOR(dst), offsets_in(part, index), min(length, end - index), args.dst);
    }
}
