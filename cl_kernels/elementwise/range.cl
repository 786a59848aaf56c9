#include "args/generate.h"
#include "expression.h"

KERNEL void range(OUTPUT(dst), SCALARS(RangeArgs args)) {
    const uint index = get_global_id(0);
    const LaneStride lane = {1, 1};
    if (index >= args.count)
        return;
    if (is_float(DST_TYPE))
        store(DST_TYPE, TENSOR(dst), index * args.stride, fma((float)index, args.real_delta, args.real_start));
    else
        store_longs(DST_TYPE, TENSOR(dst), index * args.stride, lane, 1,
                    longs_add(read_i64(args.start), longs_mul(index, read_i64(args.delta))));
}
