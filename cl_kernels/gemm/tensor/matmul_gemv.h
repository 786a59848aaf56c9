// What the products of a few rows share. A warp multiplies FRAGMENTS times 16 lines of weights, STEPS steps in a turn.
//
// With HAS_GATE, the last 8 of each 16 lines are of a second matrix, whose results the epilogue reads.
#pragma once

#include "gemm/matmul_consumer.h"
#include "gemm/tensor/matmul_weights.h"

#define WARPS (GROUP_SIZE / 32)
#define FRAGMENT_N (TILE_N / FRAGMENTS)
#define ROUND_K (WARPS * STEPS * STEP_K)

typedef struct {
    WeightChunk chunks[STEPS][FRAGMENTS][2];
} WeightTurn;

INLINE uint first_own_k(void) { return get_local_id(0) / 32 * STEPS * STEP_K + get_local_id(0) % 4 * CHUNK_K; }

INLINE void load_turn(const MatMulArgs* args, const Tile* tile, const Blocks* both, uint column, uint first_k,
                      WeightTurn* turn) {
    EACH (step, STEPS) {
        EACH (i, 2 * FRAGMENTS) {
            const uint line = column + get_local_id(0) % 32 / 4 + 8 * (HAS_GATE ? i / 2 : i);
            turn->chunks[step][i / 2][i % 2] = load_weights(args, tile, both[i % 2], line, first_k + step * STEP_K);
        }
    }
}

INLINE uint4 load_octet(const MatMulArgs* args, const Tile* tile, SrcPtr a, uint row, uint k) {
    const Element element = locate(A, args, tile, row, k);
    return element.in_bounds ? *(global const uint4*)(a + 2 * (ulong)element.at) : (uint4)0;
}

INLINE uint4 paired_as_weights(uint4 octet) {
    if (BITS == 16)
        return octet;
    const uint2 firsts = BITS == 4 ? octet.xy : octet.xz, seconds = BITS == 4 ? octet.zw : octet.yw;
    const uint2 lows = firsts & 0xFFFF | seconds << 16, highs = firsts >> 16 | seconds & 0xFFFF0000;
    return (uint4)(lows.x, highs.x, lows.y, highs.y);
}

/// One vector of results, from the warps' `partials`, which lie `pitch` apart.
INLINE void store_totals(const MatMulArgs* args, EpilogueTensors tensors, uint row, uint column,
                         local const float* partials, uint pitch) {
    if (row >= args->a.lines || column >= args->b.lines)
        return;
    vec totals[1 + HAS_GATE] = {0};
    EACH (i, WARPS * (1 + HAS_GATE)) {
        totals[i / WARPS] += *(local const vec*)(partials + i % WARPS * pitch + i / WARPS * 8);
    }
    EpilogueTensors own = tensors;
#if HAS_GATE
    own.operands.gate = args->epilogue.alpha * totals[1];
#endif
    apply_epilogue(&args->epilogue, own, row, column, totals[0]);
}
