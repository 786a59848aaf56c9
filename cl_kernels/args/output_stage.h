#pragma once

#include "expression.h"

BEGIN_SHARED

enum { ROUND_ONCE, ROUND_TWICE };

/// The last step of a product: an expression for floats; for integers, sum multiplier 2^-(31 + shift) + zero_point,
/// clamped.
typedef struct {
    FusedArgs expression;
    int rounding, multiplier, shift, zero_point, lowest, highest;
    int per_channel; ///< A table replaces `multiplier` and `shift`.
} OutputStageArgs;

END_SHARED
