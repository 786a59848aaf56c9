// The portable GPU product. A work-group owns TILE_M x TILE_N results and takes TILE_K products a step. While it
// multiplies one step's slices in local memory, the next step's are on their way to registers, so one barrier a step
// is enough. Slices are stored [k][line]: a work-item reads four neighbouring lines at once, and the ITEM_M x ITEM_N
// results that it owns are 4 x 4 blocks spread over the tile, so that neighbours read neighbouring vectors.
#include "matmul_gpu.h"

#define ITEMS_M (TILE_M / ITEM_M)
#define ITEMS_N (TILE_N / ITEM_N)
#define QUADS(lines) ((lines)*TILE_K / 4 / GROUP_SIZE)
// One spare vector a row spreads the transposing stores over the banks.
#define PITCH(lines) ((lines) / 4 + 1)

typedef struct {
    uint line, k;
} Place;

/// Where in a slice this work-item's `i`th quad lies.
INLINE Place quad_place(int operand, int lines, int i) {
    const uint item = get_local_id(0);
    const uint across = is_along_k(operand) ? TILE_K / 4 : lines / 4;
    const uint fast = item % across * 4;
    const uint slow = item / across + i * (GROUP_SIZE / across);
    const Place place = {is_along_k(operand) ? slow : fast, is_along_k(operand) ? fast : slow};
    return place;
}

INLINE void fetch_slice(int operand, int lines, Source tensor, const MatMulArgs* args, const Tile* tile, uint k,
                        vec* quads) {
    const uint first_line = operand == A ? tile->row : tile->column;
    UNROLL
    for (int i = 0; i < QUADS(lines); ++i) {
        const Place place = quad_place(operand, lines, i);
        quads[i] = load_quad(operand, tensor, args, tile, first_line + place.line, k + place.k);
    }
}

INLINE void share_slice(int operand, int lines, const vec* quads, local vec* slice) {
    UNROLL
    for (int i = 0; i < QUADS(lines); ++i) {
        const Place place = quad_place(operand, lines, i);
        if (is_along_k(operand)) {
            const Lanes quad = {quads[i]};
            UNROLL
            for (int j = 0; j < 4; ++j)
                ((local lane*)slice)[(place.k + j) * PITCH(lines) * 4 + place.line] = quad.lanes[j];
        } else {
            slice[place.k * PITCH(lines) + place.line / 4] = quads[i];
        }
    }
}

INLINE void multiply_slices(local const vec* a, local const vec* b, vec sums[ITEM_M][ITEM_N / 4]) {
    UNROLL
    for (int k = 0; k < TILE_K; ++k) {
        Lanes rows[ITEM_M / 4];
        vec columns[ITEM_N / 4];
        UNROLL
        for (int i = 0; i < ITEM_M / 4; ++i)
            rows[i].whole = a[k * PITCH(TILE_M) + i * ITEMS_M];
        UNROLL
        for (int j = 0; j < ITEM_N / 4; ++j)
            columns[j] = b[k * PITCH(TILE_N) + j * ITEMS_N];
        UNROLL
        for (int i = 0; i < ITEM_M; ++i) {
            UNROLL
            for (int j = 0; j < ITEM_N / 4; ++j)
                sums[i][j] += rows[i / 4].lanes[i % 4] * columns[j];
        }
    }
}

#define EACH_SUM(i, j)                                                                                                 \
    UNROLL                                                                                                             \
    for (int i = 0; i < ITEM_M; ++i)                                                                                   \
        UNROLL                                                                                                         \
    for (int j = 0; j < ITEM_N / 4; ++j)
#define ROW(i) (row + (i) / 4 * ITEMS_M * 4 + (i) % 4)
#define COLUMN(j) (column + (j)*ITEMS_N * 4)

/// All loads come before the first store: `c` may be `dst`, so the compiler could not overlap them otherwise.
INLINE void finish_sums(const EpilogueArgs* args, Results results, uint row, uint column,
                        vec sums[ITEM_M][ITEM_N / 4]) {
    vec bias[ITEM_N / 4];
    UNROLL
    for (int j = 0; j < ITEM_N / 4; ++j)
        bias[j] = load_bias(args, results, COLUMN(j));
    EACH_SUM (i, j) {
        sums[i][j] = add_bias(args, sums[i][j], bias[j]);
    }
    if (has_c(args))
        EACH_SUM (i, j) {
            sums[i][j] = add_c(args, results, ROW(i), COLUMN(j), sums[i][j]);
        }
    EACH_SUM (i, j) {
        store_result(args, results, ROW(i), COLUMN(j), with_late_bias(sums[i][j], bias[j]));
    }
}

KERNEL void matmul_tiled(MATMUL_PARAMETERS) {
    local vec a_slices[2][TILE_K * PITCH(TILE_M)];
    local vec b_slices[2][TILE_K * PITCH(TILE_N)];
    const Tile tile = own_tile(&args);

    // Runs of 32 work-items form 4 x 8 patches, the shape that shares the most reads.
    const uint patch = get_local_id(0) / 32;
    const uint item_row = patch / (ITEMS_N / 8) * 4 + get_local_id(0) / 8 % 4;
    const uint item_column = patch % (ITEMS_N / 8) * 8 + get_local_id(0) % 8;

    const uint row = tile.row + item_row * 4;
    const uint column = tile.column + item_column * 4;
    // Past the edge of dst, a work-item need only help to load. That saves a CPU or a simulator most of a small
    // product, but the branch costs a GPU a seventh of its speed.
    const bool has_results = !CPU_DEVICE || lanes_inside(&args.epilogue, row, column) > 0;

    vec sums[ITEM_M][ITEM_N / 4];
    EACH_SUM (i, j) {
        sums[i][j] = 0;
    }

    vec a_quads[QUADS(TILE_M)];
    vec b_quads[QUADS(TILE_N)];
    fetch_slice(A, TILE_M, TENSOR(a), &args, &tile, tile.k_begin, a_quads);
    fetch_slice(B, TILE_N, TENSOR(b), &args, &tile, tile.k_begin, b_quads);
    uint side = 0;
    ROLLED
    for (uint k = tile.k_begin; k < tile.k_end; k += TILE_K, side ^= 1) {
        share_slice(A, TILE_M, a_quads, a_slices[side]);
        share_slice(B, TILE_N, b_quads, b_slices[side]);
        barrier(CLK_LOCAL_MEM_FENCE);
        fetch_slice(A, TILE_M, TENSOR(a), &args, &tile, k + TILE_K, a_quads);
        fetch_slice(B, TILE_N, TENSOR(b), &args, &tile, k + TILE_K, b_quads);
        if (has_results)
            multiply_slices(a_slices[side] + item_row, b_slices[side] + item_column, sums);
    }

    const Results results = OPEN_RESULTS(tile.batch, tile.at);
    if (has_results)
        finish_sums(&args.epilogue, results, row, column, sums);
}
