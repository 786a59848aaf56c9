#pragma once

#include "image.h"

BEGIN_SHARED

enum { HOG_MAX_BLOCK = 128 };

/// Sizes in pixels; then how many cells a block has, and how many blocks the picture.
typedef struct {
    int cell, block, stride;
    int cells, blocks;
} HogAxis;

/// The histograms are dense: [block y][cell y][bin][cell x][block x].
typedef struct {
    HogAxis y, x;
    Rows gradient;
    int width;
    int blocks_per_span;
    FastDivisor spans;
    float falloff; ///< -1 / (2 sigma sigma)
} HogCellsArgs;

/// In the order of cleat::HogNorm.
enum { HOG_L2HYS, HOG_L2, HOG_L1 };

typedef struct {
    VectorGrid blocks;
    Rows histograms, dst;
    /// Of a block's cells, outer axis first, and of their bins.
    int sizes[3];
    unsigned strides[3];
    unsigned dst_value_stride;
    int norm;
    float clip;
} HogBlocksArgs;

typedef struct {
    int blocks; ///< In a window.
    unsigned descriptor_stride, model_stride;
    /// For the boxes, in pixels.
    int window_stride, size, picture_size;
} ScanAxis;

enum { HOG_WINDOWS_PER_GROUP = 32 };

typedef struct {
    VectorGrid windows;
    Rows descriptor; ///< From window to window.
    ScanAxis y, x;
    int values;
    unsigned descriptor_value_stride, model_value_stride, bias_at;
    float threshold;
    int takes_equal;
    unsigned kind;
    Fixed32x64 scale;
} HogScanArgs;

/// A detection, until it is reported.
typedef struct {
    unsigned kind;
    float score;
    unsigned corner, size; ///< y and height in the upper halves, x and width in the lower.
} Hit;

/// Lengths are in half pixels, which makes the centres of boxes whole.
typedef struct {
    int rows, words; ///< Of the map.
    int reach;
    unsigned squared_distance[2];
} SuppressArgs;

typedef struct {
    unsigned capacity;
    Rows rows;
} ReportArgs;

END_SHARED
