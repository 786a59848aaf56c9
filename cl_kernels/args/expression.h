#pragma once

#include "common.h"

BEGIN_SHARED

// As the limits of Expression have them.
enum { FUSED_RANK = 4, FUSED_OPERANDS = 4, FUSED_WORDS = 20, ALONE_WORDS = 56 };

/// Of an expression inside another kernel. An element's offset in that kernel's tensor gives its coordinates, and
/// those its offset in each operand, so the kernel need not know their layouts.
typedef struct {
    int rank;                         ///< Once merged. Axes are outermost first.
    unsigned origin;                  ///< Where the kernel's view starts in its tensor.
    FastDivisor divisors[FUSED_RANK]; ///< The strides of that tensor.
    unsigned strides[FUSED_RANK * FUSED_OPERANDS];
    LaneStride lanes[FUSED_OPERANDS];
    unsigned constants[FUSED_WORDS];
} FusedArgs;

typedef struct {
    IterSpace space; ///< Over dst and the first three operands.
    IterSpace more;  ///< Over the rest.
    unsigned constants[ALONE_WORDS];
} ExpressionArgs;

END_SHARED
