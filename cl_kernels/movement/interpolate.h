#pragma once

#include "args/interpolate.h"
#include "quantize.h"

/// Of a tap at this distance: a triangle, or Keys's cubic with the slope `a` at 1.
INLINE float weight_at(int mode, float distance, float a) {
    const float x = fabs(distance);
    if (mode != INTERPOLATE_CUBIC)
        return mode == INTERPOLATE_NEAREST ? 1 : fmax(1 - x, 0);
    return x < 1 ? (x - 1) * (((a + 2) * x - 1) * x - 1) : x < 2 ? a * (x - 1) * (x - 2) * (x - 2) : 0;
}
