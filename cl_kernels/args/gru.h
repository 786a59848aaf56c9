#pragma once

#include "common.h"

BEGIN_SHARED

typedef struct {
    unsigned count;
    FastDivisor cells, batch_size;
    int steps;
    int first_is_backwards;
    float clip;
    ActivationArgs functions[4]; ///< For each direction, of the gates and of the candidate.
    unsigned bias_strides[2], length_stride, dst_strides[4];
} GruArgs;

END_SHARED
