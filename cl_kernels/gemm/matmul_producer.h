// A light kernel that gives A may share the launch of a product. It takes the first work-groups, and the others, which
// multiply, fetch weights while they wait. Its file comes first in the program, and defines `ProducerArgs` and
// `produce`. With REPEATS_NORM it takes none; see matmul_consumer.h.
#pragma once

#include "counter.h"
#include "fused.h"

#define HAS_PRODUCER

typedef struct {
    global const uchar *src, *weights, *bias; ///< The last may be null.
    DstPtr dst;
    OperandTensors operands;
} ProducerTensors;
