// The product of a few rows on tensor cores, whose time is that of reading the weights: 16-bit floats, or codes that
// are quantized in blocks. Those go from memory straight to registers, and are the instruction's first factor: a
// work-group has 16 of their lines, and TILE_M rows of A. Its warps take turns along K, and add up their sums at the
// end.
//
// A work-item loads 16 neighbouring bytes of a line, which is not how the instruction spreads K over a warp. But K may
// be in any order, so long as A is in the same.
#include "gemm/matmul_consumer.h"

#if EMULATE_PTX
#include "arch/ptx_emulation.h"
#else
#include "arch/ptx.h"
#endif

#ifdef BLOCK_SIZE
#include "movement/blockwise.h"
#else
#define BITS 16
typedef struct {
    SrcPtr codes;
} Blocks;
#endif

#define WARPS (GROUP_SIZE / 32)
#define OWN_K (128 / BITS)
#define STEP_K (4 * OWN_K)
// A warp takes STEPS steps in a turn.
#define ROUND_K (WARPS * STEPS * STEP_K)

#define EACH(i, count)                                                                                                 \
    UNROLL                                                                                                             \
    for (int i = 0; i < (count); ++i)

/// A work-item's share of a turn, from its two lines.
typedef struct {
    uint4 words[STEPS][2];
    float scales[STEPS][2], zero_points[STEPS][2];
} WeightTurn;

INLINE uint own_line(const MatMulArgs* args, const Tile* tile, int which) {
    return min(tile->column + (uint)get_local_id(0) % 32 / 4 + 8 * which, args->b.lines - 1U);
}

INLINE SrcPtr weights_at(const MatMulArgs* args, const Tile* tile, Blocks b, uint line, uint k) {
#ifdef BLOCK_SIZE
    return b.codes + code_offset(b, line, k);
#else
    return b.codes + 2 * (ulong)locate(B, args, tile, line, k).at;
#endif
}

INLINE void load_turn(const MatMulArgs* args, const Tile* tile, Blocks b, uint first_k, WeightTurn* turn) {
    EACH (step, STEPS) {
        EACH (which, 2) {
            const uint line = own_line(args, tile, which), k = first_k + step * STEP_K;
            turn->words[step][which] = ld_nc_no_allocate(weights_at(args, tile, b, line, k), k < args->k);
#ifdef BLOCK_SIZE
            turn->scales[step][which] = block_scale(b, line, min(k, args->k - 1U) / BLOCK_SIZE);
            turn->zero_points[step][which] = block_zero_point(b, line, min(k, args->k - 1U) / BLOCK_SIZE);
#endif
        }
    }
}

/// Eight weights as four pairs. A code in the low bits of a float whose last place is 1 needs only a subtraction.
INLINE uint4 weight_pairs(const WeightTurn* turn, int step, int which, int octet) {
    const uint4 all = turn->words[step][which];
    if (BITS == 16)
        return all;
    const float unit = A_TYPE == f16 ? 1024 : 128, scale = turn->scales[step][which],
                shift = -unit - turn->zero_points[step][which];
    const uint words[] = {all.x, all.y, all.z, all.w};
    uint pairs[4];
    EACH (i, 4) {
        const uint codes = BITS == 4 ? words[octet] >> 4 * i : words[2 * octet + i / 2] >> i % 2 * 8;
        const uint biased = lop3_and_or(codes, ((1 << BITS) - 1) * 0x10001U, A_TYPE == f16 ? 0x64006400U : 0x43004300U);
        const uint one = A_TYPE == f16 ? 0x3C003C00U : 0x3F803F80U;
        pairs[i] = fma_rn_x2(fma_rn_x2(biased, one, cvt_pack(shift, shift)), cvt_pack(scale, scale), 0x80008000U);
    }
    return (uint4)(pairs[0], pairs[1], pairs[2], pairs[3]);
}

/// Eight elements of A, paired as those weights are.
INLINE uint4 factor_pairs(const MatMulArgs* args, const Tile* tile, SrcPtr a, uint row, uint k) {
    const Element element = locate(A, args, tile, tile->row + row, k);
    const uint4 x = element.in_bounds ? *(global const uint4*)(a + 2 * (ulong)element.at) : (uint4)0;
    if (BITS == 16)
        return x;
    const uint2 firsts = BITS == 4 ? x.xy : x.xz, seconds = BITS == 4 ? x.zw : x.yw;
    const uint2 lows = firsts & 0xFFFF | seconds << 16, highs = firsts >> 16 | seconds & 0xFFFF0000;
    return (uint4)(lows.x, highs.x, lows.y, highs.y);
}

INLINE void multiply_turn(const MatMulArgs* args, const Tile* tile, SharedMemory shared, SrcPtr a, uint first_k,
                          const WeightTurn* turn, float sums[TILE_M / 8][4]) {
    EACH (step, STEPS) {
        EACH (octet, OWN_K / 8) {
            const uint4 upper = weight_pairs(turn, step, 0, octet), lower = weight_pairs(turn, step, 1, octet);
            EACH (rows, TILE_M / 8) {
                const uint4 x = factor_pairs(args, tile, a, 8 * rows + get_local_id(0) % 32 / 4,
                                             first_k + step * STEP_K + 8 * octet);
                mma_sync(shared, sums[rows], (uint4)(upper.x, lower.x, upper.y, lower.y), x.xy);
                mma_sync(shared, sums[rows], (uint4)(upper.z, lower.z, upper.w, lower.w), x.zw);
            }
        }
    }
}

KERNEL void matmul_gemv(CONSUMER_PARAMETERS) {
    DECLARE_SHARED(shared, WARPS * TILE_M * 16 * 4);
    RUN_PRODUCER(shared.bytes);
    const Tile tile = tile_at(&args, get_group_id(0) - PRODUCER_GROUPS, 1);
    const Blocks b = B_BLOCKS;
    const uint warp = get_local_id(0) / 32, lane = get_local_id(0) % 32;
    const uint own_k = warp * STEPS * STEP_K + lane % 4 * OWN_K;

    WeightTurn turn, next;
    load_turn(&args, &tile, b, own_k, &next);
    EACH (round, PREFETCHED_ROUNDS) {
        EACH (i, STEPS) {
            const uint k = own_k + (round + 1) * ROUND_K + i / 2 * 2 * STEP_K;
            if (k < args.k && lane % 4 == 0)
                prefetch_l2(weights_at(&args, &tile, b, own_line(&args, &tile, i % 2), k));
        }
    }
    AWAIT_PRODUCER();

    float sums[TILE_M / 8][4] = {{0}};
    NO_UNROLL
    for (uint round = 0; round < args.k; round += ROUND_K) {
        turn = next;
        if (round + ROUND_K < args.k)
            load_turn(&args, &tile, b, round + ROUND_K + own_k, &next);
        multiply_turn(&args, &tile, shared, TENSOR(a), round + own_k, &turn, sums);
    }

    local float* const partials = (local float*)shared.bytes; // By warp, row and column.
    EACH (i, TILE_M / 2) {
        partials[(warp * TILE_M + i / 4 * 8 + lane % 4 * 2 + i % 2) * 16 + i / 2 % 2 * 8 + lane / 4] =
            sums[i / 4][i % 4];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint row = get_local_id(0) / 4;
    if (row >= TILE_M || tile.row + row >= args.a.lines)
        return;
    vec total = 0;
    EACH (other, WARPS) {
        total += ((local const vec*)partials)[other * TILE_M * 4 + get_local_id(0)];
    }
    const EpilogueTensors tensors = EPILOGUE_TENSORS(tile.batch, tile.at);
    apply_epilogue(&args.epilogue, tensors, tile.row + row, tile.column + get_local_id(0) % 4 * 4, total);
}
