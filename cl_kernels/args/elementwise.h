#pragma once

#include "common.h"

BEGIN_SHARED

typedef struct {
    Sweep sweep; ///< Over dst, then the inputs.
    ActivationArgs function, activation;
} ElementwiseArgs;

typedef struct {
    Sweep sweep;
    unsigned low_bits, high_bits;
} FillArgs;

/// Rows run along the axis that is contiguous in dst, columns along the one that is contiguous in src.
typedef struct {
    int rows, columns;
    Divisor row_tiles, column_tiles;
    Step src_step, dst_step;
    unsigned src_row_stride, dst_column_stride;
    Walk planes; ///< Over dst and src.
} TransposeArgs;

END_SHARED
