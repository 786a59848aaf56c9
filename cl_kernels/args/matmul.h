#pragma once

#include "output_stage.h"

BEGIN_SHARED

typedef struct {
    int present;
    unsigned row_stride;
    LaneStride column;
} ResultLayout;

/// Rows that are the pixels of images, with a gap after each line and a further one after each image.
typedef struct {
    FastDivisor width, height;
    unsigned after_line, after_image; ///< In elements, and modulo 2^32.
} RowGaps;

/// dst = stage(alpha sum + bias + beta c)
typedef struct {
    int m, n;
    float alpha, beta;
    OutputStageArgs stage;
    ResultLayout bias, multipliers, c, dst; ///< The rows of the first two are batch items.
    RowGaps dst_gaps;                       ///< Under DST_HAS_GAPS.
} EpilogueArgs;

/// An operand as lines of k elements: the rows of A, or the columns of B.
typedef struct {
    int lines;
    unsigned line_stride, k_stride;
    int zero_point;
} OperandLayout;

/// A as the im2col matrix of an image: a row for each output pixel, and k running over [kernel y, kernel x, channel].
typedef struct {
    WindowAxis y, x;
    ImageStrides strides;
    FastDivisor output_height, output_width, kernel_width, channels;
} Im2colLayout;

/// What a work-group needs for its first load comes first, in few cache lines.
typedef struct {
    int k;
    OperandLayout a, b;
    unsigned tiles; ///< Of all batch items and splits.
    int tile_m, tile_n;
    unsigned group_m;                      ///< The rows of tiles that make a group; see `tile_at`.
    FastDivisor matrix_tiles, group_tiles; ///< Of one matrix of dst, and of one group.
    /// Each of `splits` work-groups sums `split_k` products, into results `split_stride` apart.
    FastDivisor splits;
    int split_k;
    unsigned split_stride;
    OffsetCalculator batch; ///< Over a, b, c and dst.
    Im2colLayout image;
    EpilogueArgs epilogue;
} MatMulArgs;

typedef struct {
    unsigned rows, length;
    float epsilon;
} RowNormArgs;

typedef struct {
    unsigned count; ///< Of elements.
    FusedArgs expression;
} DenseExpressionArgs;

/// Sums dense partial results [split, batch, m, n rounded up to whole vectors].
typedef struct {
    unsigned count;
    FastDivisor vectors, rows;
    int splits;
    OffsetCalculator batch;
    EpilogueArgs epilogue;
} SplitSumArgs;

typedef struct {
    unsigned count;
    /// Over src, dst, the position in the line, and either that in the row or, for a stage, the line's number.
    OffsetCalculator chunks;
    int length; ///< Of a line in src.
    LaneStride step;
    /// Lines may be overlapping stretches of a row, which start `margin` elements early and may leave it.
    unsigned margin, row_length;
    int zero_point;            ///< What stands outside them.
    int swizzles, interleaves; ///< As in the stages of matmul_tensor.h.
} PackArgs;

/// Tensor cores give a work-item the sums of two in every eight lines of B. With the lines of each group in this order,
/// it gets eight neighbours instead. The order is its own inverse.
#define INTERLEAVED_GROUP 32
#define INTERLEAVED(line) ((line) & ~30U | (line) >> 2 & 6 | (line) << 2 & 24)

/// The most rows or columns that a window of conv/stem.cl has.
#define STEM_SIDE 15

END_SHARED
