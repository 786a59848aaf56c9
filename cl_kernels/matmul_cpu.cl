// The CPU product. One work-item owns a block of up to BLOCK_M x BLOCK_N results and takes BLOCK_K products a step,
// sized so that a step's part of B stays in the second-level cache and ROWS staged rows of A in the first. The inner
// loop keeps ROWS x PANEL sums in registers. B is packed as [panel][k][PANEL], so that it is read straight through.
#include "matmul_cpu.h"

#define PANEL_VECS (PANEL / VEC)
#define STAGE_PITCH (BLOCK_K + 2 * VEC)
#define EACH_SUM(i, j)                                                                                                 \
    UNROLL                                                                                                             \
    for (int i = 0; i < ROWS; ++i)                                                                                     \
        UNROLL                                                                                                         \
    for (int j = 0; j < PANEL_VECS; ++j)

typedef vec Patch[ROWS][PANEL_VECS];

// Integers are multiplied as floats too, which is faster and exact: 256 products of 255 by 255 stay below 2^24.
#if QUANTIZED && BLOCK_K > 256
#error "integer sums would round"
#endif

INLINE void multiply_panel(const MatMulArgs* args, const float* staged, Source b, size_t at, size_t count,
                           bool is_first, Patch patch) {
    floats sums[ROWS][PANEL_VECS];
    EACH_SUM (i, j) {
        sums[i][j] = 0;
    }
    UNROLL_BY(4)
    for (size_t k = 0; k < count; ++k) {
        floats columns[PANEL_VECS];
        UNROLL
        for (int j = 0; j < PANEL_VECS; ++j)
            columns[j] = WIDE(convert_float)(load_centered(B, args, b, at + k * PANEL + j * VEC));
        EACH_SUM (i, j) {
            sums[i][j] += staged[i * STAGE_PITCH + k] * columns[j];
        }
    }
    EACH_SUM (i, j) {
        patch[i][j] = is_first ? TO_VEC(sums[i][j]) : patch[i][j] + TO_VEC(sums[i][j]);
    }
}

KERNEL void matmul_cpu(MATMUL_PARAMETERS) {
    Patch block[BLOCK_M / ROWS][BLOCK_N / PANEL];
    float staged[ROWS * STAGE_PITCH];
    const Tile tile = own_tile(&args);
    const Results results = OPEN_RESULTS(tile.batch, tile.at);
    const uint rows = min((uint)args.tile_m, args.epilogue.m - tile.row);
    const uint columns = min((uint)args.tile_n, args.epilogue.n - tile.column);

    uint k = 0;
    do {
        const uint count = min((uint)BLOCK_K, tile.k_end - k);
        for (uint row = 0; row < rows; row += ROWS) {
            ROLLED
            for (int i = 0; i < ROWS; ++i)
                stage_row(TENSOR(a), &args, &tile, tile.row + row + i, k, count, staged + i * STAGE_PITCH);
            for (uint column = 0; column < columns; column += PANEL) {
                const uint at = tile.at.s1 + (tile.column + column) * args.k + k * PANEL;
                multiply_panel(&args, staged, TENSOR(b), at, count, k == 0, block[row / ROWS][column / PANEL]);
            }
            if (k + count < tile.k_end)
                continue;
            for (uint i = 0; i < min((uint)ROWS, rows - row); ++i)
                for (uint column = 0; column < columns; column += VEC)
                    finish(&args.epilogue, results, tile.row + row + i, tile.column + column,
                           block[row / ROWS][column / PANEL][i][column % PANEL / VEC]);
        }
        k += count;
    } while (k < tile.k_end);
}
