// The portable product of ROWS rows with weights that are quantized in blocks. A TEAM of work-items takes VEC columns
// at a time, and its members take turns along K. On a CPU a team is one work-item.
#include "gemm/matmul.h"
#include "movement/blockwise.h"

#define TEAMS (GROUP_SIZE / TEAM)
// Only a team of one takes several ROUNDS.
// The codes of a turn, which share a scale.
#define SPAN (CPU_VARIANT || BLOCK_SIZE < 32 ? BLOCK_SIZE : 32)

#define EACH_SUM(row, column)                                                                                          \
    UNROLL                                                                                                             \
    for (int row = 0; row < ROWS; ++row)                                                                               \
        UNROLL                                                                                                         \
    for (int column = 0; column < VEC; ++column)

/// The host has made the rows of A dense and padded them to whole blocks.
INLINE Alternates load_row(const MatMulArgs* args, const Tile* tile, SrcPtr a, int row, uint k) {
    const uint at = tile->at.s0 + min(tile->row + row, args->a.lines - 1U) * args->a.line_stride + k;
    return alternates_of(load_vec(A_TYPE, a, at), load_vec(A_TYPE, a, at + VEC));
}

INLINE void multiply_span(const MatMulArgs* args, const Tile* tile, SrcPtr a, Blocks blocks, uint first_column, uint k,
                          vec sums[ROWS][VEC]) {
    for (uint i = k; i < k + SPAN; i += 2 * VEC) {
        vec even[ROWS], odd[ROWS];
        UNROLL
        for (int row = 0; row < ROWS; ++row) {
            const Alternates factors = load_row(args, tile, a, row, i);
            even[row] = factors.even;
            odd[row] = factors.odd;
        }
        UNROLL
        for (int column = 0; column < VEC; ++column) {
            const uint line = min(first_column + column, args->b.lines - 1U);
            const float scale = block_scale(blocks, line, k / BLOCK_SIZE),
                        zero = block_zero_point(blocks, line, k / BLOCK_SIZE);
            const Alternates codes = load_codes(blocks, line, i);
            UNROLL
            for (int row = 0; row < ROWS; ++row)
                sums[row][column] +=
                    even[row] * ((codes.even - zero) * scale) + odd[row] * ((codes.odd - zero) * scale);
        }
    }
}

KERNEL void matmul_blockwise(MATMUL_PARAMETERS) {
    local vec partials[ROWS][GROUP_SIZE];
    const Tile tile = own_tile(&args);
    const Blocks blocks = BLOCKS_OF(b);
    const EpilogueTensors tensors = EPILOGUE_TENSORS(tile.batch, tile.at);
    const uint item = get_local_id(0), member = item % TEAM;
    NO_UNROLL
    for (uint round = 0; round < ROUNDS; ++round) {
        const uint first_column = tile.column + (round * TEAMS + item / TEAM) * VEC;
        vec sums[ROWS][VEC] = {{0}};
        NO_UNROLL
        for (uint k = member * SPAN; k < args.k; k += TEAM * SPAN)
            multiply_span(&args, &tile, TENSOR(a), blocks, first_column, k, sums);
        Lanes totals[ROWS];
        EACH_SUM(row, column) { totals[row].lanes[column] = sum_lanes(sums[row][column]); }
        UNROLL
        for (int row = 0; row < ROWS; ++row)
            partials[row][item] = totals[row].whole;
        if (TEAM > 1)
            barrier(CLK_LOCAL_MEM_FENCE);
        NO_UNROLL
        for (uint row = member; row < ROWS; row += TEAM) {
            vec total = 0;
            for (uint other = item - member; other < item - member + TEAM; ++other)
                total += partials[row][other];
            apply_epilogue(&args.epilogue, tensors, tile.row + row, first_column, total);
        }
    }
}
