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
    int query_step;     ///< From the position of one query to that of the next: 1, or 0 if they are several heads'.
    float scale;        ///< Of the scores.
    float without_keys; ///< What a query gives that sees none.
    unsigned lengths_stride;
    HeadLayout q, k, v, dst;
    /// With SPLITS_KEYS, so many work-groups share the keys, and each has a dst of its own.
    FastDivisor splits;
    unsigned split_stride, statistics_column;
    /// The results of all `all_heads` are then merged, in so many quads to a query.
    HeadLayout merged;
    unsigned all_heads;
    FastDivisor quads;
    // Of the expression that modifies the scores.
    OffsetCalculator operand_heads;
    unsigned query_strides[FUSED_OPERANDS], key_strides[FUSED_OPERANDS], element_sizes[FUSED_OPERANDS];
    unsigned constants[FUSED_WORDS];
} AttentionArgs;

END_SHARED
