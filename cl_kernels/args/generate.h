#pragma once

#include "common.h"

BEGIN_SHARED

typedef struct {
    unsigned count, stride;
    unsigned start[2], delta[2]; ///< Integers.
    float real_start, real_delta;
} RangeArgs;

typedef struct {
    unsigned count, seed_stride;
    OffsetCalculator elements;
    int is_normal;
    float offset, scale;
} RandomArgs;

END_SHARED
