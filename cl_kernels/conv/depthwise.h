// Depthwise convolution, with lanes along the channels. A work-item makes a strip of STRIP neighbouring outputs, which
// share their loads. Work-items run over the channels and then down the rows, so a group shares its rows in the cache.
#pragma once

#include "args/depthwise.h"
#include "gemm/output_stage.h"

// The loads of one input row. STRIP is 1 unless the window is undilated and its stride is STRIDE.
#define SPAN ((STRIP - 1) * STRIDE + KERNEL_WIDTH)

/// Its first output.
typedef struct {
    uint image, channel, y, x;
} Strip;

INLINE Strip strip_at(const DepthwiseArgs* args, uint index) {
    Strip strip;
    strip.channel = divmod(&index, args->vectors) * VEC;
    strip.y = divmod(&index, args->rows);
    strip.x = divmod(&index, args->strips) * STRIP;
    strip.image = index;
    return strip;
}

#if CPU_VARIANT
/// In terms as wide as a pointer, of which all but the channel's leave the loop over the channels.
INLINE size_t output_offset(ImageStrides strides, Strip strip, int i) {
    return image_offset(strides, strip.image, 0, strip.y, strip.x) + (size_t)strip.channel * strides.channel +
           (size_t)i * strides.x;
}
#else
INLINE uint output_offset(ImageStrides strides, Strip strip, int i) {
    return image_offset(strides, strip.image, strip.channel, strip.y, strip.x + i);
}
#endif

INLINE vec bias_of_strip(const DepthwiseArgs* args, SrcPtr bias, Strip strip) {
    return args->has_bias ? load_vec(BIAS_TYPE, bias, strip.channel * args->bias_stride) : (vec)0;
}

INLINE void sum_windows(const DepthwiseArgs* args, SrcPtr src, SrcPtr weights, Strip strip, vec start, vec acc[STRIP]) {
    UNROLL
    for (int i = 0; i < STRIP; ++i)
        acc[i] = start;
    for (int ky = 0; ky < KERNEL_HEIGHT; ++ky) {
        const uint y = window_start(args->y, strip.y) + ky * args->y.dilation;
        vec inputs[SPAN];
        UNROLL
        for (int i = 0; i < SPAN; ++i) {
            const uint x = window_start(args->x, strip.x) + i * args->x.dilation;
            const uint at = image_offset(args->src, strip.image, strip.channel, y, x);
            const bool inside = is_inside(args->y, y) & is_inside(args->x, x);
            // The loads of a wide row overlap only if there is no branch between them.
            const vec value = inside || ALWAYS_LOADS ? load_vec(A_TYPE, src, inside ? at : 0) : (vec)0;
            inputs[i] = inside ? centered(value, args->src_zero_point) : (vec)0;
        }
        UNROLL
        for (int kx = 0; kx < KERNEL_WIDTH; ++kx) {
            const uint at = image_offset(args->weights, 0, strip.channel, ky, kx);
            const vec weight = centered(load_vec(B_TYPE, weights, at), args->weights_zero_point);
            UNROLL
            for (int i = 0; i < STRIP; ++i)
                acc[i] += weight * inputs[i * STRIDE + kx];
        }
    }
}

typedef struct {
    SrcPtr src, weights, bias, multipliers, residual;
    DstPtr dst;
    OperandTensors operands;
} DepthwiseTensors;

/// Stores the first `outputs`, after adding the residual and applying the output stage.
INLINE void store_strip(const DepthwiseArgs* args, const DepthwiseTensors* tensors, Strip strip, int outputs, vec bias,
                        vec acc[STRIP]) {
    EACH (i, STRIP) {
        if (args->has_residual && i < outputs)
            acc[i] += load_vec(C_TYPE, tensors->residual, output_offset(args->residual, strip, i));
    }
    EACH (i, STRIP) {
        acc[i] = output_stage(&args->stage, &tensors->operands, output_offset(args->dst, strip, i),
                              with_late_bias(acc[i], bias), tensors->multipliers,
                              strip.channel * args->multiplier_stride, args->multiplier_stride, i < outputs ? VEC : 0);
    }
    EACH (i, STRIP) {
        if (i < outputs)
            store_vec(DST_TYPE, tensors->dst, output_offset(args->dst, strip, i), acc[i]);
    }
}
