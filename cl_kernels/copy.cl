// Moves elements from SRC_TYPE to DST_TYPE by way of LANE.
#include "args/elementwise.h"
#include "vector.h"

KERNEL void copy(INPUT_IN_PLACE(src), OUTPUT(dst), const Sweep sweep) {
    if (get_global_id(0) >= sweep.count)
        return;
    const Chunk chunk = sweep_to(&sweep, get_global_id(0), VEC);
    const vec values = gather(SRC_TYPE, TENSOR(src), chunk.at.s1, sweep.steps[1], chunk.count);
    scatter(DST_TYPE, TENSOR(dst), chunk.at.s0, sweep.steps[0], chunk.count, values);
}

KERNEL void fill(OUTPUT(dst), const FillArgs args) {
    if (get_global_id(0) >= args.sweep.count)
        return;
    const Chunk chunk = sweep_to(&args.sweep, get_global_id(0), VEC);
    const lane bits = wide_argument(args.bits);
    scatter(DST_TYPE, TENSOR(dst), chunk.at.s0, args.sweep.steps[0], chunk.count, (vec)bits);
}
