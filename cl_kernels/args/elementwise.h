#pragma once

#include "common.h"

BEGIN_SHARED

/// The vectors along a line that one work-item of a CPU takes, because finding its place costs as much as several do.
enum { CPU_STRETCH = 16 };

typedef struct {
    Sweep sweep; ///< Over dst, then the inputs.
    ActivationArgs function, activation;
    Affine dst, a, b;
} ElementwiseArgs;

/// What a comparison gives, 0 or 1, for each way that two values can stand. A NaN is unordered.
typedef struct {
    int less, equal, greater, unordered;
} Verdicts;

typedef struct {
    Sweep sweep; ///< Over dst, a and b.
    Verdicts verdicts;
} CompareArgs;

typedef struct {
    Sweep sweep;
    unsigned bits[2];
} FillArgs;

typedef struct {
    Sweep sweep; ///< Over dst, src, and their tables of Affines, where they have them.
    Affine dst, src;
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
    Divisor row_tiles, column_tiles;
    Step src_step, dst_step;
    unsigned src_row_stride, dst_column_stride;
    Walk planes; ///< Over dst and src.
} TransposeArgs;

END_SHARED
