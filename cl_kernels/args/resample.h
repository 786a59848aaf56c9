#pragma once

#include "common.h"

BEGIN_SHARED

/// Position p is at (p + offset) factor / divisor - offset, with each step rounded.
typedef struct {
    float offset, factor, divisor;
} FloatCoordinates;

/// How a position along one axis of dst maps to src.
typedef struct {
    int input;
    unsigned stride;
    /// Padding: src starts at `before`, and its elements are `spacing` apart.
    int before;
    FastDivisor spacing;
    /// Resizing: position p is at (p slope + intercept) / denominator. To the nearest, a remainder of `round_up_from`
    /// or more rounds up.
    unsigned slope[2], intercept[2], denominator[2], round_up_from[2];
    /// Unless its divisor is 0, the nearest element is found by this instead.
    FloatCoordinates in_f32;
    float least_to_round_up;
} AxisMap;

typedef struct {
    /// Over dst; src without its mapped axes; and the positions along those two.
    IterSpace space;
    AxisMap axes[2];
    unsigned fill[2];
} ResampleArgs;

END_SHARED
