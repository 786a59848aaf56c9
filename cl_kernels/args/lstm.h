#pragma once

#include "common.h"

BEGIN_SHARED

/// The words before the first state in a chain: its ticket counter, alone in a cache line.
enum { CHAIN_HEADER = 32 };

/// An optional tensor of one axis.
typedef struct {
    int present;
    Step step;
} OptionalRow;

/// One direction of an LSTM. Sums and state are dense f32.
typedef struct {
    int streams, cells, outputs;
    int steps, backwards;
    int first_step; ///< Of these steps, in the whole sequence.
    float clip, cell_clip;
    ActivationArgs gate, candidate, cell;
    OptionalRow bias, peephole, norm_weights, lengths;
    unsigned dst_step_stride, dst_stream_stride;
    Step dst;
} CellArgs;

typedef struct {
    CellArgs cell;
    unsigned recurrence_row_stride, recurrence_column_stride;
    /// A step is cut into slices of cells by bands of streams.
    Divisor slices, bands;
    int band_streams;
} ChainArgs;

END_SHARED
