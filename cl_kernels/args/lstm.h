#pragma once

#include "common.h"

BEGIN_SHARED

/// The words before the first state in a chain: its ticket counter, alone in a cache line.
enum { CHAIN_HEADER = 32 };

/// An optional tensor of one axis.
typedef struct {
    int present;
    LaneStride step;
} OptionalRow;

/// One direction of an LSTM. Sums and state are dense f32.
typedef struct {
    int batch_size, cells, outputs;
    int steps, backwards;
    int first_step; ///< Of these steps, in the whole sequence.
    float clip, cell_clip;
    ActivationArgs gate, candidate, cell;
    OptionalRow bias, peephole, norm_weights, lengths;
    unsigned dst_step_stride, dst_batch_stride;
    LaneStride dst;
} CellArgs;

typedef struct {
    CellArgs cell;
    unsigned recurrence_row_stride, recurrence_column_stride;
    /// A step is cut into slices of cells by tiles of the batch.
    FastDivisor slices, batch_tiles;
    int batch_tile;
} ChainArgs;

END_SHARED
