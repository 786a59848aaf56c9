// Either output may be null.
#include "args/image.h"
#include "vision/polar.h"

KERNEL void magnitude_phase(INPUT(gx), INPUT(gy), OUTPUT(magnitude), OUTPUT(phase), SCALARS(MagnitudePhaseArgs args)) {
    if (get_global_id(0) >= args.space.count)
        return;
    const Chunk chunk = chunk_at(&args.space, get_global_id(0), VEC);
    const LaneStride* steps = args.space.steps;
    const Gradient gradient = {load_strided(TYPE, TENSOR(gx), chunk.at.s0, steps[0], chunk.count),
                               load_strided(TYPE, TENSOR(gy), chunk.at.s1, steps[1], chunk.count)};
    if (IS_PRESENT(magnitude))
        store_strided(TYPE, TENSOR(magnitude), chunk.at.s2, steps[2], chunk.count, magnitudes(gradient, args.l1));
    if (IS_PRESENT(phase))
        store_strided(u8, TENSOR(phase), chunk.at.s3, steps[3], chunk.count, phases(gradient, args.signed_phase));
}
