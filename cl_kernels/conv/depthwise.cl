// A depthwise convolution in a launch of its own.
#include "conv/depthwise.h"

INLINE void make_strip(const DepthwiseArgs* args, const DepthwiseTensors* tensors, Strip strip, bool interior) {
    const vec bias = bias_of_strip(args, tensors->bias, strip);
    vec acc[STRIP];
    sum_windows(args, tensors->src, tensors->weights, strip, interior, QUANTIZED ? (vec)0 : bias, acc);
    store_strip(args, tensors, strip, interior, bias, acc);
}

/// What it reads that the rows above have not, and what it writes. A CPU cannot foresee so many short runs.
INLINE void prefetch_next_strip(const DepthwiseArgs* args, const DepthwiseTensors* tensors, Strip strip) {
    const uint y = window_start(args->y, strip.y) + (KERNEL_HEIGHT - 1) * args->y.dilation;
    const uint from = image_offset(args->src, strip.image, 0, y, window_start(args->x, strip.x) + SPAN);
    const uint to = image_offset(args->dst, strip.image, 0, strip.y, strip.x + STRIP);
    EACH (i, 2) {
        const uint share = (strip.channel + i * VEC / 2) * STRIP;
        prefetch_line(address_of(A_TYPE, tensors->src, from + share * STRIDE));
        prefetch_line(address_of(DST_TYPE, tensors->dst, to + share));
    }
}

KERNEL void depthwise(INPUT(src), INPUT(weights), INPUT(bias), INPUT(multipliers), INPUT_IN_PLACE(residual),
                      OUTPUT(dst), SCALARS(DepthwiseArgs args)) {
    const DepthwiseTensors tensors = {TENSOR(src),      TENSOR(weights), TENSOR(bias), TENSOR(multipliers),
                                      TENSOR(residual), TENSOR(dst),     FUSED_TENSORS};
#if CPU_VARIANT                     // A work-group is one work-item, so none lies past the end.
    const DepthwiseArgs own = args; // Which no store can change, so that what follows from it leaves the loops.
    Strip strip = {get_global_id(0)};
    strip.y = divmod(&strip.image, own.rows);
    for (strip.x = 0; strip.x < own.x.output; strip.x += STRIP)
        if (!QUANTIZED && is_interior(&own, strip))
            for (strip.channel = 0; strip.channel < own.vectors.value * VEC; strip.channel += VEC) {
                prefetch_next_strip(&own, &tensors, strip);
                make_strip(&own, &tensors, strip, true);
            }
        else
            for (strip.channel = 0; strip.channel < own.vectors.value * VEC; strip.channel += VEC)
                make_strip(&own, &tensors, strip, false);
#else
    if (get_global_id(0) < args.count)
        make_strip(&args, &tensors, strip_at(&args, get_global_id(0)), false);
#endif
}
