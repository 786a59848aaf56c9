// The CPU product. One work-item owns a block of up to BLOCK_M x BLOCK_N results and takes BLOCK_K products a slice.
// A slice's part of A is staged in the second-level cache. B is packed as [panel][k][NR]: one panel at a time stays
// in the first-level cache and meets each strip of MR rows, whose sums are in registers. Meanwhile the next panel
// and the strip's results are fetched, so that the multiplications hide the wait for memory.
#include "gemm/matmul_cpu_epilogue.h"

#define MOST_STEPS (BLOCK_K / STEP)
#define STAGE_PITCH (BLOCK_K + 2 * VEC)
// The inner loop takes this many steps a turn, and fetches so many lines.
#define K_UNROLL 4
#define TURN_LINES (PANEL_VECS / 2)

/// At most BLOCK_K products of a block. Each row has them in `runs` stretches of `length`, which lie `pitch` apart.
typedef struct {
    uint rows, runs, length, pitch;
    bool is_first, is_last;
    const Staged* staged;
    const uint* starts;   ///< Of each row, with A_IS_IM2COL.
    const int* row_terms; ///< With DOT_BYTES.
} Slice;

INLINE uint runs_of(const Slice* slice) { return A_IS_IM2COL ? slice->runs : 1; }
INLINE uint count_of(const Slice* slice) { return runs_of(slice) * slice->length; }

INLINE const Staged* run_of_row(const Slice* slice, size_t row, size_t run) {
    return slice->staged + (A_IS_IM2COL ? slice->starts[row] + run * slice->pitch : row * STAGE_PITCH);
}

/// What a microkernel fetches, a little in each turn: all at once, it would wait for the cache's few fill buffers.
typedef struct {
    SrcPtr lines;            ///< From here on.
    SrcPtr dst_row, dst_end; ///< The rows of its results.
    size_t dst_pitch;
} Ahead;

/// The strip's step `k` meets the panel's step `first + k`.
INLINE void multiply_step(int rows, int vectors, bool is_converted, const MatMulArgs* args,
                          const Staged* const strip[MR], const Panel* panel, size_t first, size_t k,
                          Sums acc[MR][PANEL_VECS]) {
    Sums columns[PANEL_VECS];
    EACH (j, PANEL_VECS) {
        const size_t vector = (first + k) * PANEL_VECS + j;
        columns[j] =
            is_converted || DOT_BYTES ? panel->converted[vector] : load_columns(args, panel->stored, vector, STEP);
    }
    EACH_ACC (i, j, rows, vectors) {
        acc[i][j] = multiply_add(factor_at(strip[i], k), columns[j], acc[i][j]);
    }
}

/// `sums = strip panel`, for the strip from `row` on.
INLINE void microkernel(int rows, int vectors, bool is_converted, const MatMulArgs* args, const Slice* slice,
                        size_t row, const Panel* panel, Ahead ahead, PanelRow sums[MR]) {
    Sums acc[MR][PANEL_VECS];
    EACH_ACC (i, j, rows, vectors) {
#if DOT_BYTES
        acc[i][j] = panel->column_terms[j] + slice->row_terms[row + i];
#else
        acc[i][j] = 0;
#endif
    }
    const size_t length = steps_in(slice->length);
    SrcPtr dst_row = ahead.dst_row;
    NO_UNROLL
    for (size_t run = 0; run < runs_of(slice); ++run) {
        const Staged* strip[MR];
        EACH (i, MR)
            strip[i] = run_of_row(slice, row + i, run);
        const size_t first = run * length;
        size_t k = 0;
        NO_UNROLL
        for (; k + K_UNROLL <= length; k += K_UNROLL) {
            EACH (line, TURN_LINES)
                prefetch_line(ahead.lines + (first + k) * (TURN_LINES * CACHE_LINE / K_UNROLL) + line * CACHE_LINE);
            if (dst_row < ahead.dst_end) {
                PREFETCH_ELEMENTS(DST_TYPE, dst_row, NR);
                dst_row += ahead.dst_pitch;
            }
            UNROLL
            for (int step = 0; step < K_UNROLL; ++step)
                multiply_step(rows, vectors, is_converted, args, strip, panel, first, k + step, acc);
        }
        NO_UNROLL
        for (; k < length; ++k)
            multiply_step(rows, vectors, is_converted, args, strip, panel, first, k, acc);
    }
    EACH_ACC (i, j, rows, vectors) {
        sums[i][j] = TO_VEC(acc[i][j]);
    }
}

INLINE uint strip_height(uint rows_left) {
    return rows_left <= MR_TAIL || (rows_left > MR && rows_left <= 2 * MR_TAIL) ? MR_TAIL : MR;
}

/// A strip's sums wait in `partial` until the last slice, which finishes them. Where K is short, even their way through
/// memory to the epilogue counts, so a light one takes a whole strip from its registers.
INLINE void end_strip(const EpilogueArgs* args, EpilogueTensors tensors, uint row, uint rows, const Columns* columns,
                      const Slice* slice, PanelRow sums[MR], PanelRow* partial) {
    const uint height = rows > MR_TAIL ? MR : MR_TAIL;
    if (!slice->is_first)
        EACH_ACC (i, j, height, PANEL_VECS) {
            sums[i][j] += partial[i][j];
        }
    if (!HEAVY_EPILOGUE && slice->is_last && rows == MR && columns->whole_vectors == PANEL_VECS) {
        epilogue_vectors(args, tensors, row, MR, columns, PANEL_VECS, sums);
        return;
    }
    EACH_ACC (i, j, height, PANEL_VECS) {
        partial[i][j] = sums[i][j];
    }
    if (slice->is_last)
        epilogue_strip(args, tensors, row, rows, columns, partial);
}

/// Takes one panel down the block. Meanwhile it fetches what it can of the bytes from `next` on.
INLINE void multiply_panel(const MatMulArgs* args, EpilogueTensors tensors, uint top, uint column, const Slice* slice,
                           SrcPtr stored, SrcPtr next, size_t next_bytes, PanelRow* partial) {
    const bool converts = B_TYPE != f32 && slice->rows > 3 * MR; // Floats repay it only over many strips.
    Sums converted[B_TYPE != f32 ? MOST_STEPS * PANEL_VECS : 1];
    Panel panel = {stored, converted};
    if (converts || DOT_BYTES)
        convert_panel(args, runs_of(slice), slice->length, &panel);
    const Columns columns = columns_from(&args->epilogue, tensors, column);
    Ahead ahead = {next, 0, 0, args->epilogue.dst.row_stride * element_size(DST_TYPE)};
    for (uint row = 0, height; row < slice->rows; row += height) {
        height = strip_height(slice->rows - row);
        if (slice->is_last) {
            ahead.dst_row = address_of(DST_TYPE, tensors.dst, dst_at(&args->epilogue, tensors, top + row, column));
            ahead.dst_end = ahead.dst_row + height * ahead.dst_pitch;
            if (has_c(&args->epilogue))
                prefetch_c(&args->epilogue, tensors, top + row, column);
        }

        PanelRow sums[MR] = {{(vec)0}};
        if (height == MR && converts && !DOT_BYTES)
            microkernel(MR, PANEL_VECS, true, args, slice, row, &panel, ahead, sums);
        else if (height == MR && columns.count <= NR / 2)
            microkernel(MR, PANEL_VECS / 2, false, args, slice, row, &panel, ahead, sums);
        else if (height == MR)
            microkernel(MR, PANEL_VECS, false, args, slice, row, &panel, ahead, sums);
        else
            microkernel(MR_TAIL, PANEL_VECS, false, args, slice, row, &panel, ahead, sums);
        // With one slice, all strips pass through the same few lines.
        end_strip(&args->epilogue, tensors, top + row, min(height, slice->rows - row), &columns, slice, sums,
                  slice->is_first && slice->is_last ? partial : partial + row);

        ahead.lines += count_of(slice) / STEP * (TURN_LINES * CACHE_LINE / K_UNROLL);
        if (ahead.lines >= next + next_bytes)
            ahead.lines = next;
    }
}

/// Each row apart. The last strip may run over the block, into rows of zeros.
INLINE void stage_rows(SrcPtr a, const MatMulArgs* args, const Tile* tile, uint k, Slice* slice, Staged* staged,
                       uint* starts) {
    slice->runs = 1;
    slice->length = min((uint)BLOCK_K, tile->k_end - k);
    NO_UNROLL
    for (uint row = 0; row < slice->rows + MR_TAIL - 1; ++row) {
        starts[row] = row * STAGE_PITCH;
        if (row < slice->rows)
            stage_row(a, args, tile, tile->row + row, k, slice->length, staged + row * STAGE_PITCH);
        else
            stage_run(a, args, (Element){0, false}, slice->length, staged + row * STAGE_PITCH);
    }
}

/// A row of a window, or an equal part of one that is longer than a slice.
INLINE uint run_length(const Im2colLayout* image) {
    const uint whole = window_row_length(image), parts = (whole + BLOCK_K - 1) / BLOCK_K;
    return (whole + parts - 1) / parts;
}

INLINE bool windows_overlap(const Im2colLayout* image) {
    return image->x.dilation == 1 && (ulong)image->x.stride * image->channels.value < run_length(image);
}

/// Neighbours in a line of the output share most of their windows' rows, so each of those is staged once for them all.
/// The slice is a part of one row of the windows, or several whole ones.
INLINE void stage_lines(SrcPtr a, const MatMulArgs* args, const Tile* tile, uint k, Slice* slice, Staged* staged,
                        uint* starts) {
    const Im2colLayout* image = &args->image;
    const uint whole = window_row_length(image), first = k % whole, step = image->x.stride * image->channels.value;
    const uint most = min((uint)BLOCK_K, tile->k_end - k); // A split of K may start and end within a row.
    slice->length = min(min(run_length(image), whole - first), most);
    slice->runs = slice->length == whole ? min(most / whole, MOST_STEPS / steps_in(whole)) : 1;
    uint at = 0;
    for (uint run = 0; run < slice->runs; ++run) {
        for (uint row = 0, pixels; row < slice->rows; row += pixels) {
            uint line = tile->row + row;
            pixels = min(image->output_width.value - divmod(&line, image->output_width), slice->rows - row);
            for (uint i = 0; run == 0 && i < pixels; ++i)
                starts[row + i] = at + i * step;
            const uint count = (pixels - 1) * step + slice->length;
            stage_window_row(a, args, tile, window_of_row(image, tile->batch, tile->row + row), k / whole + run, first,
                             count, staged + at);
            at += count;
        }
        slice->pitch = at / (run + 1);
    }
}

KERNEL void matmul_cpu(MATMUL_PARAMETERS) {
    PanelRow partial[BLOCK_N / NR][BLOCK_M + MR_TAIL];
    Staged staged[(BLOCK_M + MR_TAIL) * STAGE_PITCH] __attribute__((aligned(CACHE_LINE)));
    uint starts[BLOCK_M + MR] = {0};
    int row_terms[DOT_BYTES ? BLOCK_M + MR : 1] = {0};
    const Tile tile = own_tile(&args);
    const EpilogueTensors tensors = EPILOGUE_TENSORS(tile.batch, tile.at);
    const uint rows = min((uint)args.tile_m, args.epilogue.m - tile.row);
    const uint columns = min((uint)args.tile_n, args.epilogue.n - tile.column);
    const SrcPtr panels = address_of(B_TYPE, TENSOR(b), tile.at.s1 + tile.column * args.k);

    uint k = tile.k_begin;
    do {
        Slice slice = {
            .rows = rows, .is_first = k == tile.k_begin, .staged = staged, .starts = starts, .row_terms = row_terms};
        if (A_IS_IM2COL && args.k > 0 && windows_overlap(&args.image))
            stage_lines(TENSOR(a), &args, &tile, k, &slice, staged, starts);
        else
            stage_rows(TENSOR(a), &args, &tile, k, &slice, staged, starts);
#if DOT_BYTES
        for (uint row = 0; signed_zero_point(B, &args) != 0 && row < rows; ++row) {
            row_terms[row] = 0;
            for (uint run = 0; run < runs_of(&slice); ++run)
                row_terms[row] += row_term(&args, run_of_row(&slice, row, run), slice.length);
        }
#endif
        const uint count = count_of(&slice);
        slice.is_last = k + count == tile.k_end;

        for (uint column = 0; column < columns; column += NR) {
            const uint at = column * args.k + k * NR;
            // After a slice's last panel comes the first of the next slice, or of the next block. If that block has
            // the same panels, it is its part of A that the caches lack.
            const uint next = column + NR < columns ? at + NR * args.k
                              : slice.is_last       ? at + NR * count
                                                    : (k + count) * NR;
            const bool fetches_a = slice.is_last && column + NR >= columns && args.group_tiles.value == 1;
            const SrcPtr ahead =
                fetches_a ? address_of(A_TYPE, TENSOR(a), locate(A, &args, &tile, tile.row + rows, args.k - 1).at)
                          : address_of(B_TYPE, panels, next);
            const size_t bytes = count * (fetches_a ? rows * element_size(A_TYPE) : NR * element_size(B_TYPE));
            multiply_panel(&args, tensors, tile.row, tile.column + column, &slice, address_of(B_TYPE, panels, at),
                           ahead, bytes, partial[column / NR]);
        }
        k += count;
    } while (k < tile.k_end);
}
