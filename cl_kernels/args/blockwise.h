#pragma once

#include "common.h"

BEGIN_SHARED

/// A work-item takes two vectors.
typedef struct {
    unsigned count;
    FastDivisor items; ///< Of a row.
    unsigned blocks, rows;
    int columns;
    OffsetCalculator lines; ///< Over dst and the indices.
    LaneStride step;
} DequantizeArgs;

/// A work-item takes the blocks that share a byte of zero points.
typedef struct {
    unsigned count;
    FastDivisor items; ///< Of a row.
    unsigned blocks;
    int columns;
    unsigned src_row, code_row, code_block, code_byte, scale_row, scale_block, zero_row, zero_byte;
    LaneStride step;
} QuantizeArgs;

END_SHARED
