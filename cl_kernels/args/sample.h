#pragma once

#include "common.h"

BEGIN_SHARED

typedef struct {
    unsigned count; ///< Of all logits.
    FastDivisor words;
    unsigned row_stride, word_stride, seed_stride, step_stride;
    float temperature;
    unsigned top_k; ///< 0 for all.
    float top_p;
} SampleArgs;

END_SHARED
