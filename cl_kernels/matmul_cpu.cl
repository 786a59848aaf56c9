// The CPU product. One work-item owns a block of up to BLOCK_M x BLOCK_N results and takes BLOCK_K products a slice.
// A slice's part of A is staged in the second-level cache. B is packed as [panel][k][PANEL]: one panel at a time stays
// in the first-level cache and meets each strip of ROWS rows, whose sums are in registers. Meanwhile the next panel
// and the strip's results are fetched, so that the multiplications hide the wait for memory.
#include "matmul_cpu.h"

#define PANEL_VECS (PANEL / VEC)
#define STAGE_PITCH (BLOCK_K + 2 * VEC)
#define CACHE_LINE 64
#define LINE_FLOATS (CACHE_LINE / 4)
// The inner loop takes this many products a turn, and fetches one line.
#define TURN 4
// The loops have constant bounds, because they are unrolled before `rows` is known.
#define EACH_SUM(i, j)                                                                                                 \
    UNROLL                                                                                                             \
    for (int i = 0; i < ROWS; ++i)                                                                                     \
        UNROLL                                                                                                         \
    for (int j = 0; j < PANEL_VECS; ++j)                                                                               \
        if (i < rows)

typedef vec PanelRow[PANEL_VECS];

// Integers are multiplied as floats too, which is faster and exact: 256 products of 255 by 255 stay below 2^24.
#if QUANTIZED && BLOCK_K > 256
#error "integer sums would round"
#endif

INLINE Source address_of(int type, Source tensor, size_t at) {
    return tensor + at * (type == u8 || type == s8 ? 1 : type == f32 || type == s32 ? 4 : 2);
}

/// Only a hint, so any address will do. OpenCL's own `prefetch` does nothing on PoCL.
INLINE void fetch_ahead(Source address) {
#if defined(__x86_64__) || defined(__aarch64__)
    __builtin_prefetch((const void*)(size_t)address, 0, 2);
#endif
}

INLINE void fetch_patch(int type, Source tensor, uint row_at, ResultLayout layout, uint column) {
    UNROLL
    for (int i = 0; i < ROWS; ++i) {
        UNROLL
        for (int j = 0; j < PANEL; j += LINE_FLOATS)
            fetch_ahead(address_of(type, tensor, row_at + result_offset(layout, i, column + j)));
    }
}

INLINE void fetch_results(const EpilogueArgs* args, Results results, uint row, uint column) {
    fetch_patch(DST_TYPE, results.dst, dst_row_at(args, results, row), args->dst, column);
    if (has_c(args))
        fetch_patch(C_TYPE, results.c, results.c_at + row * args->c.row_stride, args->c, column);
}

INLINE void multiply_step(int rows, const MatMulArgs* args, const float* staged, Source panel, size_t k,
                          floats sums[ROWS][PANEL_VECS]) {
    floats columns[PANEL_VECS];
    UNROLL
    for (int j = 0; j < PANEL_VECS; ++j)
        columns[j] = WIDE(convert_float)(load_centered(B, args, panel, k * PANEL + j * VEC));
    EACH_SUM (i, j) {
        sums[i][j] += staged[i * STAGE_PITCH + k] * columns[j];
    }
}

/// `patch = earlier + staged panel`, where `earlier` may be null. It fetches the lines from `ahead` on.
INLINE void multiply_strip(int rows, const MatMulArgs* args, const float* staged, Source panel, Source ahead,
                           size_t count, const PanelRow* earlier, PanelRow* patch) {
    floats sums[ROWS][PANEL_VECS];
    EACH_SUM (i, j) {
        sums[i][j] = 0;
    }
    size_t k = 0;
    ROLLED
    for (; k + TURN <= count; k += TURN) {
        fetch_ahead(ahead + k * (CACHE_LINE / TURN));
        UNROLL
        for (int step = 0; step < TURN; ++step)
            multiply_step(rows, args, staged, panel, k + step, sums);
    }
    ROLLED
    for (; k < count; ++k)
        multiply_step(rows, args, staged, panel, k, sums);
    EACH_SUM (i, j) {
        patch[i][j] = earlier ? earlier[i][j] + TO_VEC(sums[i][j]) : TO_VEC(sums[i][j]);
    }
}

INLINE bool is_dense(ResultLayout layout) { return !layout.present || layout.column.dense; }

/// A whole panel of dense results needs none of the tests that `finish` makes for each vector.
INLINE void finish_strip(const EpilogueArgs* args, Results results, uint row, uint rows, uint column,
                         const PanelRow* patch) {
    if (column + PANEL > args->n || !is_dense(args->c) || !is_dense(args->dst)) {
        ROLLED
        for (uint i = 0; i < rows * PANEL_VECS; ++i)
            finish(args, results, row + i / PANEL_VECS, column + i % PANEL_VECS * VEC,
                   patch[i / PANEL_VECS][i % PANEL_VECS]);
        return;
    }
    const ResultLayout table = args->multipliers;
    PanelRow bias;
    UNROLL
    for (int j = 0; j < PANEL_VECS; ++j)
        bias[j] = load_bias(args, results, column + j * VEC);
    ROLLED
    for (uint i = 0; i < rows; ++i) {
        const size_t c_at = results.c_at + (row + i) * args->c.row_stride + column;
        const size_t dst_at = dst_row_at(args, results, row + i) + column;
        UNROLL
        for (int j = 0; j < PANEL_VECS; ++j) {
            vec value = add_bias(args, patch[i][j], bias[j]);
            if (has_c(args))
                value += (lane)args->beta * load_vec(C_TYPE, results.c, c_at + j * VEC);
            const uint table_at = result_offset(table, results.batch, column + j * VEC);
            store_vec(DST_TYPE, results.dst, dst_at + j * VEC,
                      output_stage(&args->stage, with_late_bias(value, bias[j]), results.multipliers, table_at,
                                   table.column.stride, VEC));
        }
    }
}

INLINE uint strip_height(uint rows_left) {
    return rows_left <= SHORT_ROWS || (rows_left > ROWS && rows_left <= 2 * SHORT_ROWS) ? SHORT_ROWS : ROWS;
}

/// BLOCK_K products of a block, or what is left of them.
typedef struct {
    uint rows, count;
    bool is_first, is_last;
    const float* staged;
} Slice;

/// Takes one panel down the block. Its sums wait in `partial` until the last slice, which finishes them.
INLINE void multiply_panel(const MatMulArgs* args, Results results, uint top, uint column, Slice slice, Source panel,
                           Source next_panel, PanelRow* partial) {
    Source ahead = next_panel;
    for (uint row = 0, height; row < slice.rows; row += height) {
        height = strip_height(slice.rows - row);
        if (slice.is_last)
            fetch_results(&args->epilogue, results, top + row, column);

        PanelRow finished[ROWS];
        const float* const strip = slice.staged + row * STAGE_PITCH;
        const PanelRow* const earlier = slice.is_first ? 0 : partial + row;
        PanelRow* const patch = slice.is_last ? finished : partial + row;
        if (height == ROWS)
            multiply_strip(ROWS, args, strip, panel, ahead, slice.count, earlier, patch);
        else
            multiply_strip(SHORT_ROWS, args, strip, panel, ahead, slice.count, earlier, patch);
        if (slice.is_last)
            finish_strip(&args->epilogue, results, top + row, min(height, slice.rows - row), column, finished);

        ahead += slice.count * (CACHE_LINE / TURN);
        if (ahead >= address_of(B_TYPE, next_panel, slice.count * PANEL))
            ahead = next_panel;
    }
}

KERNEL void matmul_cpu(MATMUL_PARAMETERS) {
    // The last strip may run over the block, into rows of zeros.
    PanelRow partial[BLOCK_N / PANEL][BLOCK_M + SHORT_ROWS];
    float staged[(BLOCK_M + SHORT_ROWS) * STAGE_PITCH] __attribute__((aligned(CACHE_LINE)));
    const Tile tile = own_tile(&args);
    const Results results = OPEN_RESULTS(tile.batch, tile.at);
    const uint rows = min((uint)args.tile_m, args.epilogue.m - tile.row);
    const uint columns = min((uint)args.tile_n, args.epilogue.n - tile.column);
    const Source panels = address_of(B_TYPE, TENSOR(b), tile.at.s1 + tile.column * args.k);

    uint k = tile.k_begin;
    do {
        const uint count = min((uint)BLOCK_K, tile.k_end - k);
        const Slice slice = {rows, count, k == tile.k_begin, k + count == tile.k_end, staged};
        ROLLED
        for (uint row = 0; row < rows + SHORT_ROWS - 1; ++row)
            stage_row(TENSOR(a), &args, &tile, row < rows ? tile.row + row : args.epilogue.m, k, count,
                      staged + row * STAGE_PITCH);

        for (uint column = 0; column < columns; column += PANEL) {
            const uint at = column * args.k + k * PANEL;
            // After a slice's last panel comes the first of the next slice, or of the next block.
            const uint next = column + PANEL < columns ? at + PANEL * args.k
                              : slice.is_last          ? at + PANEL * count
                                                       : (k + count) * PANEL;
            multiply_panel(&args, results, tile.row, tile.column + column, slice, address_of(B_TYPE, panels, at),
                           address_of(B_TYPE, panels, next), partial[column / PANEL]);
        }
        k += count;
    } while (k < tile.k_end);
}
