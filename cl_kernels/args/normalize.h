#pragma once

#include "common.h"

BEGIN_SHARED

typedef struct {
    Sweep lines; ///< Where the lines start in dst and src.
    int length;
    Step dst_step, src_step;
    /// Work-items to a line, as a power of two, and work-groups to a line.
    int team_shift;
    Divisor segments;
    float beta;
} NormalizeArgs;

END_SHARED
