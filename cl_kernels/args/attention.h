#pragma once

#include "expression.h"

BEGIN_SHARED

/// The strides of `[batch, head, row, column]`.
typedef struct {
    unsigned batch, head, row;
    LaneStride column;
} HeadLayout;

typedef struct {
    int queries, keys, size, value_size;
    FastDivisor tiles, heads;
    FastDivisor group;  ///< The heads of q to each of k.
    int before, after;  ///< How far a query sees from its own position.
    float scale;        ///< Of the scores.
    float without_keys; ///< What a query gives that sees none.
    unsigned lengths_stride;
    HeadLayout q, k, v, dst;
    // Of the expression that modifies the scores.
    OffsetCalculator operand_heads;
    unsigned query_strides[FUSED_OPERANDS], key_strides[FUSED_OPERANDS];
    unsigned constants[FUSED_WORDS];
} AttentionArgs;

END_SHARED
