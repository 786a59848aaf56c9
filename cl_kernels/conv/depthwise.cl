// Depthwise convolution, with lanes along the channels. A work-item makes a strip of STRIP neighbouring outputs, which
// share their loads. Work-items run over the channels and then down the rows, so a group shares its rows in the cache.
#include "args/depthwise.h"
#include "gemm/output_stage.h"

// The loads of one input row. STRIP is 1 unless the window is undilated and its stride is STRIDE.
#define SPAN ((STRIP - 1) * STRIDE + KERNEL_WIDTH)

KERNEL void depthwise(INPUT(src), INPUT(weights), INPUT(bias), INPUT(multipliers), INPUT_IN_PLACE(residual),
                      OUTPUT(dst), SCALARS(DepthwiseArgs args)) {
    uint image = get_global_id(0);
    if (image >= args.count)
        return;
    const uint channel = divmod(&image, args.vectors) * VEC;
    const uint out_y = divmod(&image, args.rows);
    const uint out_x = divmod(&image, args.strips) * STRIP;

    const vec bias = args.has_bias ? load_vec(BIAS_TYPE, TENSOR(bias), channel * args.bias_stride) : (vec)0;
    vec acc[STRIP];
    UNROLL
    for (int i = 0; i < STRIP; ++i)
        acc[i] = QUANTIZED ? (vec)0 : bias;

    for (int ky = 0; ky < KERNEL_HEIGHT; ++ky) {
        const uint y = window_start(args.y, out_y) + ky * args.y.dilation;
        vec inputs[SPAN];
        UNROLL
        for (int i = 0; i < SPAN; ++i) {
            const uint x = window_start(args.x, out_x) + i * args.x.dilation;
            const uint at = image_offset(args.src, image, channel, y, x);
            const bool inside = is_inside(args.y, y) & is_inside(args.x, x);
            // The loads of a wide row overlap only if there is no branch between them.
            const vec value = inside || ALWAYS_LOADS ? load_vec(A_TYPE, TENSOR(src), inside ? at : 0) : (vec)0;
            inputs[i] = inside ? centered(value, args.src_zero_point) : (vec)0;
        }
        UNROLL
        for (int kx = 0; kx < KERNEL_WIDTH; ++kx) {
            const uint at = image_offset(args.weights, 0, channel, ky, kx);
            const vec weight = centered(load_vec(B_TYPE, TENSOR(weights), at), args.weights_zero_point);
            UNROLL
            for (int i = 0; i < STRIP; ++i)
                acc[i] += weight * inputs[i * STRIDE + kx];
        }
    }

    const int outputs = args.x.output - out_x;
    UNROLL
    for (int i = 0; i < STRIP; ++i)
        if (args.has_residual && i < outputs)
            acc[i] += load_vec(C_TYPE, TENSOR(residual), image_offset(args.residual, image, channel, out_y, out_x + i));
    const OperandTensors operands = FUSED_TENSORS;
    UNROLL
    for (int i = 0; i < STRIP; ++i)
        acc[i] = output_stage(&args.stage, &operands, image_offset(args.dst, image, channel, out_y, out_x + i),
                              with_late_bias(acc[i], bias), TENSOR(multipliers), channel * args.multiplier_stride,
                              args.multiplier_stride, i < outputs ? VEC : 0);
    UNROLL
    for (int i = 0; i < STRIP; ++i)
        if (i < outputs)
            store_vec(DST_TYPE, TENSOR(dst), image_offset(args.dst, image, channel, out_y, out_x + i), acc[i]);
}
