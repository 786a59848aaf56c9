// Finds the first bad integer of a tensor. Each work-group writes its position and its value, or -1 and 0.
#include "args/status.h"
#include "vector.h"

#define NONE UINT_MAX
// Loads of one work-item.
#define IN_FLIGHT 8

INLINE long element_at(const StatusArgs* args, SrcPtr src, uint position) {
    return load(TYPE, src, offsets_at(&args->elements, position).s0);
}

KERNEL void find_invalid(INPUT(src), INPUT(found), OUTPUT(status), SCALARS(StatusArgs args)) {
    local uint first;
    if (get_local_id(0) == 0)
        first = NONE;
    barrier(CLK_LOCAL_MEM_FENCE);

    const ulong least = read_i64(args.least), span = read_i64(args.span);
    const uint begin = get_group_id(0) * args.share, end = min(begin + args.share, args.count);
    uint own = NONE;
    for (uint i = begin + get_local_id(0); args.merges && i < end; i += GROUP_SIZE)
        own = min(own, (uint)((global const long*)TENSOR(found))[2 * i]);
    for (uint round = begin + get_local_id(0); !args.merges && round < end; round += IN_FLIGHT * GROUP_SIZE) {
        uint offsets[IN_FLIGHT];
        UNROLL
        for (int i = 0; i < IN_FLIGHT; ++i)
            offsets[i] = offsets_at(&args.elements, min(round + i * GROUP_SIZE, end - 1)).s0;
        UNROLL
        for (int i = 0; i < IN_FLIGHT; ++i)
            own = min(own, load(TYPE, TENSOR(src), offsets[i]) - least >= span ? min(round + i * GROUP_SIZE, end - 1)
                                                                               : NONE);
    }
    if (own != NONE)
        atomic_min(&first, own);
    barrier(CLK_LOCAL_MEM_FENCE);

    if (get_local_id(0) == 0) {
        global long* const result = (global long*)TENSOR(status) + 2 * get_group_id(0);
        result[0] = (int)first;
        result[1] = first != NONE ? element_at(&args, TENSOR(src), first) : 0;
    }
}
