// A depthwise convolution on a CPU, where a work-item takes all the strips of a row.
#include "conv/depthwise.h"

/// What a strip reads, which all its channels share. Offsets are as wide as pointers, so that the loops only add them.
typedef struct {
    SrcPtr corner; ///< Which may lie in the padding.
    int top;
    size_t row_step, columns[SPAN];
    ulong inside; ///< A bit for each column that is no padding.
} Patch;

INLINE Patch patch_of(const DepthwiseArgs* args, SrcPtr src, Strip strip) {
    Patch patch;
    const int left = window_start(args->x, strip.x);
    patch.top = window_start(args->y, strip.y);
    patch.corner = address_of(A_TYPE, src,
                              strip.image * args->src.image + (long)patch.top * args->src.y + (long)left * args->src.x);
    patch.row_step = (size_t)args->y.dilation * args->src.y;
    patch.inside = 0;
    EACH (i, SPAN) {
        patch.columns[i] = (size_t)i * args->x.dilation * args->src.x;
        patch.inside |= (ulong)is_inside(args->x, left + i * args->x.dilation) << i;
    }
    return patch;
}

/// Whether its windows meet no padding, and all of its outputs exist.
INLINE bool is_interior(const DepthwiseArgs* args, Strip strip) {
    const uint y = window_start(args->y, strip.y), x = window_start(args->x, strip.x);
    return is_inside(args->y, y) & is_inside(args->y, y + (KERNEL_HEIGHT - 1) * args->y.dilation) &
           is_inside(args->x, x) & is_inside(args->x, x + (SPAN - 1) * args->x.dilation) &
           (strip.x + STRIP <= args->x.output);
}

/// One vector's share of what it reads that the rows above have not, and of what it writes. A CPU cannot foresee so
/// many short runs.
INLINE void prefetch_next_strip(const DepthwiseArgs* args, DstPtr dst, Strip strip, const Patch* patch,
                                size_t channel) {
    const SrcPtr next =
        address_of(A_TYPE, patch->corner, (KERNEL_HEIGHT - 1) * patch->row_step + (size_t)SPAN * args->src.x);
    EACH (i, STRIDE)
        PREFETCH_ELEMENTS(A_TYPE, address_of(A_TYPE, next, channel * STRIP * STRIDE - (size_t)i * args->src.y),
                          STRIP * STRIDE * VEC);
    PREFETCH_ELEMENTS(DST_TYPE, address_of(DST_TYPE, dst, output_offset(args->dst, strip, STRIP) + channel * STRIP),
                      STRIP * VEC);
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
INLINE void make_vector(const DepthwiseArgs* args, const DepthwiseTensors* tensors, Strip strip, const Patch* patch,
                        bool interior) {
    const vec bias = bias_of_strip(args, tensors->bias, strip);
    vec acc[STRIP];
    EACH (i, STRIP)
        acc[i] = QUANTIZED ? (vec)0 : bias;
    SrcPtr row = address_of(A_TYPE, patch->corner, (size_t)strip.channel * args->src.channel);
    SrcPtr weights = address_of(B_TYPE, tensors->weights, (size_t)strip.channel * args->weights.channel);
    NO_UNROLL
    for (int ky = 0; ky < KERNEL_HEIGHT; ++ky) {
        const ulong inside = is_inside(args->y, patch->top + ky * args->y.dilation) ? patch->inside : 0;
        sum_row(args, row, weights, patch->columns, interior ? ULONG_MAX : inside, acc);
        row = address_of(A_TYPE, row, patch->row_step);
        weights = address_of(B_TYPE, weights, args->weights.y);
    }
    store_strip(args, tensors, strip, interior ? STRIP : args->x.output - strip.x, bias, acc);
}

/// The last vector may overlap the one before it.
INLINE void make_all_channels(const DepthwiseCpuArgs* all, const DepthwiseTensors* tensors, Strip origin,
                              bool interior) {
    const DepthwiseArgs* const args = &all->common;
    const Patch patch = patch_of(args, tensors->src, origin);
    for (size_t channel = 0; channel < all->channels; channel += VEC) {
        prefetch_next_strip(args, tensors->dst, origin, &patch, channel);
        Strip strip = origin;
        strip.channel = min((uint)channel, all->channels - VEC);
        make_vector(args, tensors, strip, &patch, interior);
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
