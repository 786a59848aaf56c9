// `ranks` counts the elements that are not 0, up to and including each. A work-item has one of those, and one entry.
#include "args/index.h"
#include "common.h"

KERNEL void list_nonzeros(INPUT(ranks), OUTPUT(dst), OUTPUT(count), SCALARS(NonzeroArgs args)) {
    global const uint* const ranks = (global const uint*)TENSOR(ranks);
    global long* const dst = (global long*)TENSOR(dst);
    const uint index = get_global_id(0), total = ranks[args.length - 1];
    if (index == 0)
        *(global uint*)TENSOR(count) = total;
    for (int axis = 0; axis < args.rank && index >= total && index < args.capacity; ++axis)
        dst[axis * args.axis_stride + index * args.entry_stride] = 0;
    if (index >= args.length)
        return;
    const uint entry = index > 0 ? ranks[index - 1] : 0;
    if (entry == ranks[index] || entry >= args.capacity)
        return;
    uint rest = index;
    EACH (i, OFFSET_RANK)
        if (i < args.rank)
            dst[(args.rank - 1 - i) * args.axis_stride + entry * args.entry_stride] = divmod(&rest, args.sizes[i]);
}
