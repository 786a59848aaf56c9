// A depthwise convolution, whose activation is the PROLOGUE, as the producer of a pointwise one.
#include "conv/depthwise.h"
#include "gemm/matmul_producer.h"

typedef DepthwiseArgs ProducerArgs;

INLINE void produce(const DepthwiseArgs* args, ProducerTensors tensors, local float* temp_storage) {
    if (get_global_id(0) >= args->count)
        return;
    const Strip strip = strip_at(args, get_global_id(0));
    vec acc[STRIP];
    sum_windows(args, tensors.src, tensors.weights, strip, bias_of_strip(args, tensors.bias, strip), acc);
    UNROLL
    for (int i = 0; i < STRIP; ++i)
        if (strip.x + i < args->x.output)
            store_vec(A_TYPE, tensors.dst, output_offset(args->dst, strip, i),
                      fused_prologue(&args->stage.expression, &tensors.operands, acc[i], 0, VEC));
}
