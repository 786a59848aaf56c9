// What a product needs to share its launch with a producer, if its program has one. See matmul_producer.h.
#pragma once

#include "gemm/matmul.h"

// With this, no work-groups are the producer's: each of the product's normalizes the one row for itself.
#ifndef REPEATS_NORM
#define REPEATS_NORM 0
#endif

#ifdef HAS_PRODUCER

typedef struct {
    MatMulArgs product;
    uint producer_groups;
    ProducerArgs producer;
} JointArgs;

#define CONSUMER_PARAMETERS                                                                                            \
    INPUT(src), INPUT(weights), INPUT(src_bias), MATMUL_TENSORS, OUTPUT(new_a), OUTPUT(produced),                      \
        SCALARS(JointArgs joint)
#define PRODUCER_GROUPS (REPEATS_NORM ? 0 : joint.producer_groups)
#define PRODUCER_TENSORS                                                                                               \
    { TENSOR(src), TENSOR(weights), IS_PRESENT(src_bias) ? TENSOR(src_bias) : 0, TENSOR(new_a), FUSED_TENSORS }
/// Only the product's work-groups get past it, and then have its `args`.
#define RUN_PRODUCER(temp_storage)                                                                                     \
    if (get_group_id(0) < PRODUCER_GROUPS) {                                                                           \
        griddepcontrol_wait();                                                                                         \
        const ProducerTensors own = PRODUCER_TENSORS;                                                                  \
        produce(&joint.producer, own, (local float*)(temp_storage));                                                   \
        arrive((Counter)TENSOR(produced));                                                                             \
        return;                                                                                                        \
    }                                                                                                                  \
    const MatMulArgs args = joint.product
#define AWAIT_PRODUCER() await_arrivals((Counter)TENSOR(produced), PRODUCER_GROUPS)

#else

#define CONSUMER_PARAMETERS MATMUL_PARAMETERS
#define PRODUCER_GROUPS 0
#define RUN_PRODUCER(temp_storage)
#define AWAIT_PRODUCER()

#endif
