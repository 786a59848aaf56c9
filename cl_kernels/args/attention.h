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
    // Of the expression that modifies the scores.
    OffsetCalculator operand_heads;
    unsigned query_strides[FUSED_OPERANDS], key_strides[FUSED_OPERANDS];
    unsigned constants[FUSED_WORDS];
} AttentionArgs;

/// Over those results, which are dense: `[split, batch, head, query, columns and then statistics]`.
typedef struct {
    unsigned count;
    FastDivisor vectors;
    OffsetCalculator rows; ///< Of dst.
    LaneStride step;
    int value_size;
    unsigned splits, split_stride, statistics_column;
    float without_keys;
} MergeSplitsArgs;

END_SHARED
