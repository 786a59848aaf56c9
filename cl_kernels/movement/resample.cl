// A work-item makes one vector, and all are whole.
#include "movement/resample.h"

KERNEL void resample(INPUT(src), INPUT(indices), OUTPUT(dst), SCALARS(ResampleArgs args)) {
    if (get_global_id(0) >= args.space.count)
        return;
    const uint4 at = chunk_at(&args.space, get_global_id(0), VEC).at;
    const Tap outer = find_tap(&args.axes[0], at.s2, TENSOR(indices)), inner = inner_tap(&args, at.s3);
    store_vec(DST_TYPE, TENSOR(dst), at.s0, resampled(&args, TENSOR(src), at.s1, outer, inner, VEC));
}
