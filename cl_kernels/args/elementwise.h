#pragma once

#include "common.h"

BEGIN_SHARED

/// The vectors along a line that one work-item of a CPU takes, because finding its place costs as much as several do.
enum { CPU_VECTORS_PER_ITEM = 16 };

typedef struct {
    IterSpace space;
    unsigned bits[2];
} FillArgs;

typedef struct {
    IterSpace space; ///< Over dst, src, and their tables of QuantParams, where they have them.
    QuantParams dst, src;
} RequantizeArgs;

/// As many as fit in the 1024 bytes of arguments that every device allows.
enum { TABLE_WORDS = 224 };

typedef struct {
    unsigned count;
    unsigned words[TABLE_WORDS];
} TableArgs;

/// Rows run along the axis that is contiguous in dst, columns along the one that is contiguous in src.
typedef struct {
    int rows, columns;
    FastDivisor row_tiles, column_tiles;
    LaneStride src_step, dst_step;
    unsigned src_row_stride, dst_column_stride;
    OffsetCalculator planes; ///< Over dst and src.
} TransposeArgs;

END_SHARED
