#pragma once

#include "common.h"

BEGIN_SHARED

typedef struct {
    unsigned count;
    Divisor vectors, width, height;
    int channels_innermost;
    WindowAxis y, x;
    int count_include_pad;
    ImageStrides src, dst, indices;
    Affine src_affine, dst_affine;
} Pool2dArgs;

END_SHARED
