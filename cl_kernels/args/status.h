#pragma once

#include "common.h"

BEGIN_SHARED

typedef struct {
    OffsetCalculator elements; ///< In row-major order.
    /// Each work-group takes `share` of `count` candidates.
    unsigned count, share;
    /// The candidates are those that an earlier pass found, and not all elements.
    int merges;
    /// The good values are the `span` from `least` on, modulo 2^64.
    unsigned least[2], span[2];
} StatusArgs;

END_SHARED
