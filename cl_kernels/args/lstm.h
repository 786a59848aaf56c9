#pragma once

#include "common.h"

BEGIN_SHARED

/// The words before the first state in a chain: those by which work-groups join, alone in a cache line.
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
    /// A step's tiles are slices of the cells by parts of the batch.
    FastDivisor slices;
    int tiles, batch_tile;
    int patience; ///< How often the first work-group looks for the others.
} ChainArgs;

END_SHARED
