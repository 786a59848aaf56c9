// A depthwise convolution on a CPU, where a work-item takes all the strips of a row.
#include "conv/depthwise.h"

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

/// The last vector may overlap the one before it.
INLINE void make_all_channels(const DepthwiseCpuArgs* args, const DepthwiseTensors* tensors, Strip origin,
                              bool interior) {
    for (uint channel = 0; channel < args->channels; channel += VEC) {
        const Strip strip = {origin.image, min(channel, args->channels - VEC), origin.y, origin.x};
        if (interior)
            prefetch_next_strip(&args->common, tensors, strip);
        make_strip(&args->common, tensors, strip, interior);
    }
}

KERNEL void depthwise_cpu(INPUT(src), INPUT(weights), INPUT(bias), INPUT(multipliers), INPUT_IN_PLACE(residual),
                          OUTPUT(dst), SCALARS(DepthwiseCpuArgs args)) {
    const DepthwiseTensors tensors = {TENSOR(src),      TENSOR(weights), TENSOR(bias), TENSOR(multipliers),
                                      TENSOR(residual), TENSOR(dst),     FUSED_TENSORS};
    const DepthwiseCpuArgs own = args; // Which no store can change, so that what follows from it leaves the loops.
    Strip strip = {get_global_id(0)};
    strip.y = divmod(&strip.image, own.common.rows);
    for (strip.x = 0; strip.x < own.common.x.output; strip.x += STRIP)
        if (!QUANTIZED && is_interior(&own.common, strip))
            make_all_channels(&own, &tensors, strip, true);
        else
            make_all_channels(&own, &tensors, strip, false);
}
