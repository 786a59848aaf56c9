#pragma once

#include "image.h"

BEGIN_SHARED

/// A window's corner, rounded down, is from `first` to under `end`: x, then y.
typedef struct {
    float first[2], end[2];
} CornerRange;

typedef struct {
    Picture old_level, new_level;
    CornerRange old_range, new_range;
    int height, width;         ///< Of the window.
    FastDivisor chunks;        ///< Vectors to a row of the window,
    FastDivisor staged_chunks; ///< and to a row of it with its margin.
    Rows points, guesses, dst;
    unsigned status_stride, error_stride;
    float point_scale, guess_scale;
    int iterations;
    float squared_epsilon;
} OpticalFlowArgs;

END_SHARED
