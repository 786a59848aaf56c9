#pragma once

#include "common.h"

BEGIN_SHARED

typedef struct {
    unsigned count;
    FastDivisor vectors, width, height;
    int channels_innermost;
    WindowAxis y, x;
    int count_include_pad;
    ImageStrides src, dst, indices;
    QuantParams src_params, dst_params;
} Pool2dArgs;

END_SHARED
