#pragma once

#include "common.h"

BEGIN_SHARED

typedef struct {
    unsigned count;
    OffsetCalculator chunks; ///< Their lines in dst and src, their carries, and their places along the line.
    unsigned length, chunk;
    unsigned src_stride, dst_stride;
    int exclusive, reverse;
    int totals_only; ///< dst has one element for each chunk.
} ScanArgs;

/// A merge sort starts from runs of SORT_BLOCK, and joins SORT_WAYS of them at a time.
enum { SORT_BLOCK = 32, SORT_WAYS = 8 };

/// A line is cut into runs, each of which has the first `kept` of `span` elements, in order. They lie `pitch` apart.
typedef struct {
    unsigned span;
    FastDivisor pitch, runs;
} SortedRuns;

typedef struct {
    unsigned count, kept;
    FastDivisor length;
    OffsetCalculator lines; ///< In src.
    unsigned src_stride;
    int descending;
    SortedRuns from, to;
} SortArgs;

/// How a list of coordinates becomes an offset in a table.
typedef struct {
    int depth;
    unsigned coordinate_stride;
    int sizes[OFFSET_RANK];
    unsigned strides[OFFSET_RANK];
} Coordinates;

typedef struct {
    unsigned count;
    OffsetCalculator elements; ///< Over dst, the table without its indexed axes, and the indices.
    Coordinates coordinates;
    unsigned fill[2];
} LookupArgs;

typedef struct {
    unsigned count;
    OffsetCalculator elements; ///< Over the lines of dst, of the updates and of the sorted keys; and along those.
    unsigned length, update_stride;
} ScatterArgs;

typedef struct {
    unsigned length, capacity;
    int rank;
    FastDivisor sizes[OFFSET_RANK]; ///< Innermost first.
    unsigned axis_stride, entry_stride;
} NonzeroArgs;

typedef struct {
    FastDivisor classes, most; ///< The most boxes that each class keeps.
    unsigned lines, boxes;
    unsigned box_strides[3], score_strides[3];
    int center_point_box, has_score_threshold;
    float iou_threshold, score_threshold;
    unsigned capacity, row_stride, field_stride;
} SuppressionArgs;

END_SHARED
