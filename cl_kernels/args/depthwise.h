#pragma once

#include "common.h"

BEGIN_SHARED

typedef struct {
    unsigned count;
    Divisor vectors, rows, strips;
    WindowAxis y, x;
    ImageStrides src, weights, residual, dst;
    unsigned bias_stride;
    int has_bias, has_residual;
    ActivationArgs activation;
} DepthwiseArgs;

END_SHARED
