// A depthwise convolution on a CPU, where a work-item takes all the strips of a row.
#include "conv/depthwise.h"

/// The columns that a strip reads, which all its rows and channels share.
typedef struct {
    size_t offsets[SPAN];
    ulong inside; ///< A bit for each that is no padding.
} Columns;

/// Whether its windows meet no padding, and all of its outputs exist.
INLINE bool is_interior(const DepthwiseArgs* args, Strip strip) {
    const uint y = window_start(args->y, strip.y), x = window_start(args->x, strip.x);
    return is_inside(args->y, y) & is_inside(args->y, y + (KERNEL_HEIGHT - 1) * args->y.dilation) &
           is_inside(args->x, x) & is_inside(args->x, x + (SPAN - 1) * args->x.dilation) &
           (strip.x + STRIP <= args->x.output);
}

/// One vector's share of what it reads that the rows above have not, and of what it writes. A CPU cannot foresee so
/// many short runs.
INLINE void prefetch_next_strip(const DepthwiseArgs* args, const DepthwiseTensors* tensors, Strip strip,
                                size_t channel) {
    const uint y = window_start(args->y, strip.y) + (KERNEL_HEIGHT - 1) * args->y.dilation;
    const uint x = window_start(args->x, strip.x) + SPAN;
    EACH (i, STRIDE) {
        const size_t from = image_offset(args->src, strip.image, 0, y - i, x) + channel * STRIP * STRIDE;
        PREFETCH_ELEMENTS(A_TYPE, address_of(A_TYPE, tensors->src, from), STRIP * STRIDE * VEC);
    }
    const size_t to = output_offset(args->dst, strip, STRIP) + channel * STRIP;
    PREFETCH_ELEMENTS(DST_TYPE, address_of(DST_TYPE, tensors->dst, to), STRIP * VEC);
}

/// Each input goes to all its sums at once, so it needs a register only briefly.
INLINE void sum_row(const DepthwiseArgs* args, SrcPtr row, SrcPtr weights, const size_t offsets[SPAN], ulong inside,
                    vec acc[STRIP]) {
    vec taps[KERNEL_WIDTH];
    EACH (kx, KERNEL_WIDTH)
        taps[kx] = centered(load_vec(B_TYPE, weights, (size_t)kx * args->weights.x), args->weights_zero_point);
    EACH (i, SPAN) {
        const vec input = inside >> i & 1 ? centered(load_vec(A_TYPE, row, offsets[i]), args->src_zero_point) : (vec)0;
        EACH (output, STRIP)
            if (i >= output * STRIDE && i < output * STRIDE + KERNEL_WIDTH)
                acc[output] += taps[i - output * STRIDE] * input;
    }
}

/// `interior` is a constant.
INLINE void make_vector(const DepthwiseArgs* args, const DepthwiseTensors* tensors, Strip strip, const Columns* columns,
                        bool interior) {
    const vec bias = bias_of_strip(args, tensors->bias, strip);
    vec acc[STRIP];
    EACH (i, STRIP)
        acc[i] = QUANTIZED ? (vec)0 : bias;
    NO_UNROLL
    for (int ky = 0; ky < KERNEL_HEIGHT; ++ky) {
        const uint y = window_start(args->y, strip.y) + ky * args->y.dilation;
        const ulong inside = is_inside(args->y, y) ? columns->inside : 0;
        sum_row(args, address_of(A_TYPE, tensors->src, image_offset(args->src, strip.image, strip.channel, y, 0)),
                address_of(B_TYPE, tensors->weights, image_offset(args->weights, 0, strip.channel, ky, 0)),
                columns->offsets, interior ? ULONG_MAX : inside, acc);
    }
    store_strip(args, tensors, strip, interior ? STRIP : args->x.output - strip.x, bias, acc);
}

/// The last vector may overlap the one before it.
INLINE void make_all_channels(const DepthwiseCpuArgs* all, const DepthwiseTensors* tensors, Strip origin,
                              bool interior) {
    const DepthwiseArgs* const args = &all->common;
    Columns columns;
    columns.inside = 0;
    EACH (i, SPAN) {
        const uint x = window_start(args->x, origin.x) + i * args->x.dilation;
        columns.offsets[i] = x * args->src.x;
        columns.inside |= (ulong)is_inside(args->x, x) << i;
    }
    for (uint channel = 0; channel < all->channels; channel += VEC) {
        prefetch_next_strip(args, tensors, origin, channel);
        const Strip strip = {origin.image, min(channel, all->channels - VEC), origin.y, origin.x};
        make_vector(args, tensors, strip, &columns, interior);
    }
}

KERNEL void depthwise_cpu(INPUT(src), INPUT(weights), INPUT(bias), INPUT(multipliers), INPUT_IN_PLACE(residual),
                          OUTPUT(dst), SCALARS(DepthwiseCpuArgs args)) {
    const DepthwiseTensors tensors = {TENSOR(src),      TENSOR(weights), TENSOR(bias), TENSOR(multipliers),
                                      TENSOR(residual), TENSOR(dst),     FUSED_TENSORS};
    DepthwiseCpuArgs own = args; // Which no store can change, so that what follows from it leaves the loops.
    if (VEC > 1)                 // As they are, but the compiler cannot know.
        own.common.src.channel = own.common.weights.channel = own.common.dst.channel = own.common.bias_stride = 1;
    Strip strip = {get_global_id(0)};
    strip.y = divmod(&strip.image, own.common.rows);
    for (strip.x = 0; strip.x < own.common.x.output; strip.x += STRIP)
        if (!QUANTIZED && is_interior(&own.common, strip))
            make_all_channels(&own, &tensors, strip, true);
        else
            make_all_channels(&own, &tensors, strip, false);
}
