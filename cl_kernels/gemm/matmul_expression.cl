// An expression, which is the PROLOGUE and fills a dense tensor, as a producer.
#include "args/matmul.h"
#include "gemm/matmul_producer.h"

typedef DenseExpressionArgs ProducerArgs;

INLINE void produce(const ProducerArgs* args, ProducerTensors tensors, local float* temp_storage) {
    const uint at = get_global_id(0) * VEC;
    if (at < args->count)
        store_vec(A_TYPE, tensors.dst, at, fused_prologue(&args->expression, &tensors.operands, 0, at, VEC));
}
