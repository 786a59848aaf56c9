// A depthwise convolution in a launch of its own.
#include "conv/depthwise.h"

KERNEL void depthwise(INPUT(src), INPUT(weights), INPUT(bias), INPUT(multipliers), INPUT_IN_PLACE(residual),
                      OUTPUT(dst), SCALARS(DepthwiseArgs args)) {
    const DepthwiseTensors tensors = {TENSOR(src),      TENSOR(weights), TENSOR(bias), TENSOR(multipliers),
                                      TENSOR(residual), TENSOR(dst),     FUSED_TENSORS};
    if (get_global_id(0) >= args.count)
        return;
    const Strip strip = strip_at(&args, get_global_id(0));
    const vec bias = bias_of_strip(&args, tensors.bias, strip);
    vec acc[STRIP];
    sum_windows(&args, tensors.src, tensors.weights, strip, QUANTIZED ? (vec)0 : bias, acc);
    store_strip(&args, &tensors, strip, args.x.output - strip.x, bias, acc);
}
