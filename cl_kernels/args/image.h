#pragma once

#include "common.h"

BEGIN_SHARED

/// How a matrix lies in memory.
typedef struct {
    unsigned stride;
    LaneStride step;
} Rows;

/// In the order of cleat::Border.
enum { BORDER_REFLECT101, BORDER_CONSTANT, BORDER_REPLICATE, BORDER_UNDEFINED };

/// A u8 picture, and what surrounds it.
typedef struct {
    int height, width;
    Rows rows;
    int border, border_value;
} Picture;

/// Covers a matrix with `count` vectors: `chunks` to each row of `width` elements.
typedef struct {
    unsigned count;
    int width;
    FastDivisor chunks;
} VectorGrid;

/// A double of at least 1, exactly: a whole part, and a fraction in units of 2^-64.
typedef struct {
    unsigned whole, fraction[2];
} Fixed32x64;

enum { FILTER_TILE_HEIGHT = 32, FILTER_TILE_WIDTH = 128, FILTER_MAX_SIDE = 9 };

typedef struct {
    Picture src;
    Rows dst;
    FastDivisor tiles_across, scale;
    /// Row by row, as the bits of the kernel's lanes. If the matrix is separable, its row and then its column.
    unsigned matrix[FILTER_MAX_SIDE * FILTER_MAX_SIDE];
} FilterArgs;

/// For a kernel from one picture to one or two planes.
typedef struct {
    Picture src;
    VectorGrid grid;
    Rows dst[2];
} PlaneArgs;

enum { SHRINK_STRIP = 4 };

typedef struct {
    PlaneArgs planes; ///< Its grid is over strips of rows.
    int height;
    Fixed32x64 y, x; ///< 128 times the size of src over that of dst.
} ShrinkArgs;

typedef struct {
    IterSpace space; ///< Over gx, gy, magnitude and phase.
    int l1, signed_phase;
} MagnitudePhaseArgs;

END_SHARED
