// The GPU product for tiles of ROWS rows, whose time is that of reading B. A work-item takes 4 x 4 blocks of B;
// ITEMS_K of them share four columns and add up their sums at the end. Neighbours lie the way that B is contiguous.
#include "gemm/matmul_gpu.h"

#define ITEMS_K (GROUP_SIZE / ITEMS_N)

INLINE vec multiply_block(vec a, const vec b[4]) {
    if (B_ALONG_K)
        return (vec)(sum_lanes(a * b[0]), sum_lanes(a * b[1]), sum_lanes(a * b[2]), sum_lanes(a * b[3]));
    return a.s0 * b[0] + a.s1 * b[1] + a.s2 * b[2] + a.s3 * b[3];
}

KERNEL void matmul_skinny(MATMUL_PARAMETERS) {
    local vec partials[ROWS][ITEMS_K][ITEMS_N];
    local uint arrivals;
    const Tile tile = own_tile(&args);
    const uint item = get_local_id(0);
    const uint item_k = B_ALONG_K ? item % ITEMS_K : item / ITEMS_N;
    const uint item_n = B_ALONG_K ? item / ITEMS_K : item % ITEMS_N;
    const uint column = tile.column + item_n * 4;

    vec acc[ROWS] = {0};
    NO_UNROLL
    for (uint k = tile.k_begin + item_k * 4; k < tile.k_end; k += ITEMS_K * 4) {
        vec block[4];
        UNROLL
        for (int i = 0; i < 4; ++i)
            block[i] = load_quad(B, TENSOR(b), &args, &tile, column + (B_ALONG_K ? i : 0), k + (B_ALONG_K ? 0 : i));
        UNROLL
        for (int row = 0; row < ROWS; ++row)
            acc[row] += multiply_block(load_quad(A, TENSOR(a), &args, &tile, tile.row + row, k), block);
    }

    UNROLL
    for (int row = 0; row < ROWS; ++row)
        partials[row][item_k][item_n] = acc[row];
    barrier(CLK_LOCAL_MEM_FENCE);

    const uint row = item / ITEMS_N;
    vec sum = 0;
    if (row < ROWS)
        for (int i = 0; i < ITEMS_K; ++i)
            sum += partials[row][i][item % ITEMS_N];
    const bool is_last = SUM_SPLITS(&tile, &sum, VEC, &arrivals);
    const EpilogueTensors tensors = EPILOGUE_TENSORS(tile.batch, tile.at);
    if (row < ROWS && is_last)
        apply_epilogue(&args.epilogue, tensors, tile.row + row, tile.column + item % ITEMS_N * 4, sum);
}
