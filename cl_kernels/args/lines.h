#pragma once

#include "expression.h"

BEGIN_SHARED

/// The lines of a tensor along one axis.
typedef struct {
    IterSpace starts; ///< Where they start in dst and src.
    int length;
    LaneStride dst_step, src_step;
    /// Work-items to a line, as a power of two. A line is cut into `segments` of `segment_length` elements.
    int team_shift;
    FastDivisor segments;
    unsigned segment_length;
} LinesArgs;

typedef struct {
    LinesArgs lines;
    float beta, epsilon;
    LaneStride scale_step, bias_step;
    int has_bias;
    QuantParams dst;
    FusedArgs prologue, epilogue;
} NormalizeArgs;

typedef struct {
    LinesArgs lines;
    int prefers_last;
    QuantParams src;
    /// The total is divided by `count`, and as a real value it is worth `unit` times that.
    int count;
    float unit;
    QuantParams dst;
    FusedArgs prologue, epilogue;
} ReduceArgs;

END_SHARED
