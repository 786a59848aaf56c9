// A depthwise convolution in a launch of its own.
#include "conv/depthwise.h"

KERNEL void depthwise(INPUT(src), INPUT(weights), INPUT(bias), INPUT(multipliers), INPUT_IN_PLACE(residual),
                      OUTPUT(dst), SCALARS(DepthwiseArgs args)) {
    if (get_global_id(0) >= args.count)
        return;
    const Strip strip = strip_at(&args, get_global_id(0));
    const vec bias = bias_of_strip(&args, TENSOR(bias), strip);
    vec acc[STRIP];
    sum_windows(&args, TENSOR(src), TENSOR(weights), strip, QUANTIZED ? (vec)0 : bias, acc);

    const int outputs = args.x.output - strip.x;
    UNROLL
    for (int i = 0; i < STRIP; ++i)
        if (args.has_residual && i < outputs)
            acc[i] += load_vec(C_TYPE, TENSOR(residual), output_offset(args.residual, strip, i));
    const OperandTensors operands = FUSED_TENSORS;
    UNROLL
    for (int i = 0; i < STRIP; ++i)
        acc[i] = output_stage(&args.stage, &operands, output_offset(args.dst, strip, i), with_late_bias(acc[i], bias),
                              TENSOR(multipliers), strip.channel * args.multiplier_stride, args.multiplier_stride,
                              i < outputs ? VEC : 0);
    UNROLL
    for (int i = 0; i < STRIP; ++i)
        if (i < outputs)
            store_vec(DST_TYPE, TENSOR(dst), output_offset(args.dst, strip, i), acc[i]);
}
