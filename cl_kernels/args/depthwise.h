#pragma once

#include "output_stage.h"

BEGIN_SHARED

typedef struct {
    unsigned count;
    FastDivisor vectors, rows, strips;
    unsigned band_rows; ///< Of a sliding strip, for which `rows` counts bands.
    WindowAxis y, x;
    ImageStrides src, weights, residual, dst;
    unsigned bias_stride, multiplier_stride;
    int src_zero_point, weights_zero_point;
    int has_bias, has_residual;
    OutputStageArgs stage;
} DepthwiseArgs;

typedef struct {
    DepthwiseArgs common;
    unsigned channels;
} DepthwiseCpuArgs;

END_SHARED
