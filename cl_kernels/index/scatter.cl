// The updates of each line are sorted by their offsets in dst. Of those that meet, one work-item applies all in order.
#include "args/index.h"
#include "index/number.h"

INLINE long longs_none(long earlier, long later) { return later; }

KERNEL void scatter(INPUT(updates), INPUT(offsets), INPUT(positions), OUTPUT(dst), SCALARS(ScatterArgs args)) {
    if (get_global_id(0) >= args.count)
        return;
    const uint4 at = offsets_at(&args.elements, get_global_id(0));
    global const int* const offsets = (global const int*)TENSOR(offsets) + at.s2;
    global const int* const positions = (global const int*)TENSOR(positions) + at.s2;
    const int offset = offsets[at.s3];
    // Where updates replace each other, only the last counts.
    const uint neighbour = REPLACES ? at.s3 + 1 : at.s3 - 1;
    if (offset < 0 || (neighbour < args.length && offsets[neighbour] == offset))
        return;
    number value = REPLACES ? 0 : load_number(TYPE, TENSOR(dst), at.s0 + offset);
    for (uint i = at.s3; i < args.length && offsets[i] == offset; ++i)
        value = REDUCTION(value, load_number(TYPE, TENSOR(updates), at.s1 + positions[i] * args.update_stride));
    store_number(TYPE, TENSOR(dst), at.s0 + offset, value);
}
