// The CPU product of ROWS rows with weights that are quantized in blocks. One work-item owns BLOCK_N columns, and takes
// NR of them at a time along K. A lane reads one LANE_TYPE of codes, and A is staged as floats in that order.
#include "gemm/matmul.h"
#include "lane_sums.h"
#include "movement/blockwise.h"

#define LANE_CODES ((int)sizeof(LANE_TYPE) * 8 / BITS)
#define STEP (LANE_CODES * VEC)
#define BLOCK_BYTES (BLOCK_SIZE * BITS / 8)
#define PREFETCH_BYTES 4096

typedef VECTOR_OF(uint) words;
typedef VECTOR_OF(LANE_TYPE) __attribute__((aligned(1))) UnalignedCodes;

/// Up to BLOCK_K products, in whole blocks.
typedef struct {
    uint first_block, blocks;
    vec factors[BLOCK_K / STEP][ROWS][LANE_CODES];
} Slice;

/// The host has made the rows of A dense and padded them to whole blocks.
INLINE void stage_slice(const MatMulArgs* args, const Tile* tile, SrcPtr a, Slice* slice) {
    for (size_t step = 0; step < slice->blocks * (BLOCK_SIZE / STEP); ++step)
        EACH (row, ROWS) {
            const size_t at = tile->at.s0 + min(tile->row + row, args->a.lines - 1U) * args->a.line_stride +
                              slice->first_block * BLOCK_SIZE + step * STEP;
            Lanes given[LANE_CODES];
            EACH (i, LANE_CODES)
                given[i].whole = load_vec(A_TYPE, a, at + i * VEC);
            EACH (code, LANE_CODES) {
                Lanes factors;
                EACH (lane, VEC)
                    factors.lanes[lane] =
                        given[(lane * LANE_CODES + code) / VEC].lanes[(lane * LANE_CODES + code) % VEC];
                slice->factors[step][row][code] = factors.whole;
            }
        }
}

/// One code of each lane, less its zero point. `bits` has all those of a float's exponent set, and one mask leaves the
/// code and the exponent at which it counts in ones. That takes no shift and no conversion.
INLINE vec weights_of(words bits, int code, float zero_point) {
    const float offset = 1 << (23 - code * BITS);
    const vec biased = VECTOR_OF(as_float)(bits & (as_uint(offset) | ((1U << BITS) - 1) << code * BITS));
#ifdef ZEROS_TYPE
    return biased - offset - zero_point;
#else
    return biased - (offset + zero_point);
#endif
}

/// Adds to `sums[row][column]` a vector whose lanes add up to that result, for NR columns.
INLINE void multiply_columns(const MatMulArgs* args, Blocks blocks, const Slice* slice, uint first_column,
                             vec sums[][ROWS]) {
    const LaneStride dense = {1, true};
    // The lines follow one another in memory.
    const uint blocks_ahead = max(NR * blocks.count, (uint)(PREFETCH_BYTES / BLOCK_BYTES));
    Lanes scales[NR][(BLOCK_K / BLOCK_SIZE + VEC - 1) / VEC];
    uint lines[NR];
    SrcPtr codes[NR];
    vec acc[NR][ROWS];
    EACH (column, NR) {
        lines[column] = min(first_column + column, args->b.lines - 1U);
        codes[column] = blocks.codes + code_offset(blocks, lines[column], slice->first_block * BLOCK_SIZE);
        EACH (row, ROWS)
            acc[column][row] = sums[column][row];
    }
    // A driver converts a whole vector as fast as one scale, so each is read on into the next line.
    NO_UNROLL
    for (int column = 0; column < NR; ++column)
        for (uint block = 0; block < slice->blocks; block += VEC) {
            const uint at = lines[column] * blocks.count + slice->first_block + block;
            prefetch_line(address_of(SCALES_TYPE, blocks.scales, at + blocks_ahead));
            scales[column][block / VEC].whole =
                load_strided(SCALES_TYPE, blocks.scales, at, dense, args->b.lines * blocks.count - at);
        }

    NO_UNROLL
    for (size_t block = 0; block < slice->blocks; ++block) {
        EACH (line, (NR * BLOCK_BYTES + CACHE_LINE - 1) / CACHE_LINE)
            prefetch_line(codes[0] + (blocks_ahead + block * NR) * BLOCK_BYTES + line * CACHE_LINE);
        vec unscaled[NR][ROWS];
        EACH (step, BLOCK_SIZE / STEP) {
            words bits[NR];
            EACH (column, NR)
                bits[column] = as_uint(INFINITY) |
                               VECTOR_OF(convert_uint)(
                                   ((global const UnalignedCodes*)codes[column])[block * (BLOCK_SIZE / STEP) + step]);
            EACH (code, LANE_CODES)
                EACH (column, NR) {
                    const vec weights = weights_of(bits[column], code,
                                                   block_zero_point(blocks, lines[column], slice->first_block + block));
                    EACH (row, ROWS) {
                        const vec factors = slice->factors[block * (BLOCK_SIZE / STEP) + step][row][code];
                        unscaled[column][row] =
                            step + code == 0 ? factors * weights : factors * weights + unscaled[column][row];
                    }
                }
        }
        EACH (column, NR)
            EACH (row, ROWS)
                acc[column][row] += ((const float*)scales[column])[block] * unscaled[column][row];
    }
    EACH (column, NR)
        EACH (row, ROWS)
            sums[column][row] = acc[column][row];
}

KERNEL void matmul_blockwise_cpu(MATMUL_PARAMETERS) {
    const Tile tile = own_tile(&args);
    const Blocks blocks = BLOCKS_OF(b);
    vec sums[BLOCK_N][ROWS] = {{0}};
    Slice slice;
    for (slice.first_block = 0; slice.first_block < blocks.count; slice.first_block += slice.blocks) {
        slice.blocks = min(blocks.count - slice.first_block, (uint)(BLOCK_K / BLOCK_SIZE));
        stage_slice(&args, &tile, TENSOR(a), &slice);
        NO_UNROLL
        for (uint column = 0; column < BLOCK_N && tile.column + column < args.b.lines; column += NR)
            multiply_columns(&args, blocks, &slice, tile.column + column, sums + column);
    }

    const EpilogueTensors tensors = EPILOGUE_TENSORS(tile.batch, tile.at);
    NO_UNROLL
    for (int i = 0; i < ROWS * BLOCK_N; i += VEC)
        apply_epilogue(&args.epilogue, tensors, tile.row + i / BLOCK_N, tile.column + i % BLOCK_N,
                       lane_sums(&sums[i % BLOCK_N][i / BLOCK_N], ROWS));
}
