// Arithmetic in floats, or in longs that wrap to the type of their tensor. The host defines IN_FLOATS.
#pragma once

#include "expression.h"

#if IN_FLOATS
typedef float number;
#define add_numbers floats_add
#define load_number load
#define store_number store
#else
typedef long number;
#define add_numbers longs_add
#define load_number load_long
INLINE void store_number(int type, DstPtr tensor, uint at, long value) {
    const LaneStride lane = {1, 1};
    store_longs(type, tensor, at, lane, 1, value);
}
#endif

#define NUMBER_TYPE (IN_FLOATS ? f32 : s64)
