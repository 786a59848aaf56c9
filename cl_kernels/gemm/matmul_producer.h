// A light kernel that gives A may share the launch of matmul_tensor.cl. It takes the first work-groups, and the others,
// which multiply, fetch weights while they wait. A program defines `ProducerArgs` and `produce` between the two files.
#pragma once

#include "counter.h"
#include "fused.h"

#define HAS_PRODUCER

typedef struct {
    global const uchar *src, *weights, *bias; ///< The last may be null.
    DstPtr dst;
    OperandTensors operands;
} ProducerTensors;
