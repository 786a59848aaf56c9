// Either output may be null.
#include "args/image.h"
#include "polar.h"

KERNEL void magnitude_phase(INPUT(gx), INPUT(gy), OUTPUT(magnitude), OUTPUT(phase), const MagnitudePhaseArgs args) {
    if (get_global_id(0) >= args.sweep.count)
        return;
    const Chunk chunk = sweep_to(&args.sweep, get_global_id(0), VEC);
    const Step* steps = args.sweep.steps;
    const Gradient gradient = {gather(TYPE, TENSOR(gx), chunk.at.s0, steps[0], chunk.count),
                               gather(TYPE, TENSOR(gy), chunk.at.s1, steps[1], chunk.count)};
    if (magnitude_buffer)
        scatter(TYPE, TENSOR(magnitude), chunk.at.s2, steps[2], chunk.count, magnitudes(gradient, args.l1));
    if (phase_buffer)
        scatter(u8, TENSOR(phase), chunk.at.s3, steps[3], chunk.count, phases(gradient, args.signed_phase));
}
