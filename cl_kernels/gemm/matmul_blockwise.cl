// The portable GPU product of ROWS rows with weights that are quantized in blocks. A TEAM of work-items takes VEC
// columns at a time, and its members take turns along K.
#include "gemm/matmul.h"
#include "movement/blockwise.h"

#define TEAMS (GROUP_SIZE / TEAM)
// A second round would need another barrier. Without the loop over them, Intel's compiler spills on dg2.
#define ROUNDS 1
// The codes of a turn, which share a scale.
#define SPAN (BLOCK_SIZE < 32 ? BLOCK_SIZE : 32)

#define EACH_SUM(row, column)                                                                                          \
    UNROLL                                                                                                             \
    for (int row = 0; row < ROWS; ++row)                                                                               \
        UNROLL                                                                                                         \
    for (int column = 0; column < VEC; ++column)

/// The host has made the rows of A dense and padded them to whole blocks.
INLINE uint row_at(const MatMulArgs* args, const Tile* tile, int row, uint k) {
    return tile->at.s0 + min(tile->row + row, args->a.lines - 1U) * args->a.line_stride + k;
}

INLINE Alternates load_row(const MatMulArgs* args, const Tile* tile, SrcPtr a, int row, uint k) {
    const uint at = row_at(args, tile, row, k);
    return alternates_of(load_vec(A_TYPE, a, at), load_vec(A_TYPE, a, at + VEC));
}

#if PACKED_HALVES
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

/// Weights are made two at a time in f16, as for tensor cores, from codes that lie 16 bits apart. Sums stay in f32.
INLINE void multiply_span(const MatMulArgs* args, const Tile* tile, SrcPtr a, Blocks blocks, uint first_column, uint k,
                          vec sums[ROWS][VEC]) {
    EACH (column, VEC) {
        const uint line = min(first_column + column, args->b.lines - 1U);
        const half scale = block_scale(blocks, line, k / BLOCK_SIZE),
                   shift = 1024 + block_zero_point(blocks, line, k / BLOCK_SIZE);
        const uint4 chunk = *(global const uint4*)(blocks.codes + code_offset(blocks, line, k));
        const uint words[] = {chunk.x, chunk.y, chunk.z, chunk.w};
        EACH (row, ROWS) {
            global const half8* const factors =
                (global const half8*)((global const half*)a + row_at(args, tile, row, k));
            float sum = sums[row][column].s0;
            EACH (octet, 4) {
                const half8 x = factors[octet];
                const half2 pairs[] = {x.s04, x.s15, x.s26, x.s37};
                EACH (i, 4) {
                    const half2 weights = (as_half2(words[octet] >> 4 * i & 0x000F000FU | 0x64006400U) - shift) * scale;
                    sum = fma((float)weights.x, (float)pairs[i].x, fma((float)weights.y, (float)pairs[i].y, sum));
                }
            }
            sums[row][column].s0 = sum;
        }
    }
}

#else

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

#endif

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
