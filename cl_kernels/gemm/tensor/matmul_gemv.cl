// The product of a few rows on tensor cores, whose time is that of reading the weights. A work-group has TILE_M rows of
// A, and FRAGMENTS times 16 lines of weights. Its warps take turns along K, and add up their sums at the end.
//
// With HAS_GATE, the last 8 of each 16 lines are of a second matrix, whose results the epilogue reads.
#include "gemm/matmul_consumer.h"
#include "gemm/tensor/matmul_weights.h"

#define WARPS (GROUP_SIZE / 32)
#define FRAGMENT_N (TILE_N / FRAGMENTS)
// A warp takes STEPS steps in a turn.
#define ROUND_K (WARPS * STEPS * STEP_K)

typedef struct {
    WeightChunk chunks[STEPS][FRAGMENTS][2];
} WeightTurn;

INLINE void load_turn(const MatMulArgs* args, const Tile* tile, const Blocks* both, uint first_k, WeightTurn* turn) {
    EACH (step, STEPS) {
        EACH (i, 2 * FRAGMENTS) {
            const uint line = tile->column + get_local_id(0) % 32 / 4 + 8 * (HAS_GATE ? i / 2 : i);
            turn->chunks[step][i / 2][i % 2] = load_weights(args, tile, both[i % 2], line, first_k + step * STEP_K);
        }
    }
}

/// Eight elements of A, paired as the weights are.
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
                          const WeightTurn* turn, float sums[FRAGMENTS][TILE_M / 2]) {
    EACH (step, STEPS) {
        EACH (octet, CHUNK_K / 8) {
            uint4 x[TILE_M / 8], weights[2];
            EACH (rows, TILE_M / 8) {
                x[rows] = factor_pairs(args, tile, a, 8 * rows + get_local_id(0) % 32 / 4,
                                       first_k + step * STEP_K + 8 * octet);
            }
            EACH (fragment, FRAGMENTS) {
                weight_fragments(turn->chunks[step][fragment], octet, weights);
                EACH (i, TILE_M / 4) {
                    mma_sync(shared, sums[fragment] + i / 2 * 4, weights[i % 2],
                             i % 2 == 0 ? x[i / 2].xy : x[i / 2].zw);
                }
            }
        }
    }
}

KERNEL void matmul_gemv(CONSUMER_PARAMETERS) {
    DECLARE_SHARED(shared, WARPS * TILE_M * FRAGMENTS * 16 * 4);
    RUN_PRODUCER(shared.bytes);
    const Tile tile = tile_at(&args, get_group_id(0) - PRODUCER_GROUPS, 1);
    const Blocks both[] = {BLOCKS_OF(b), GATE_BLOCKS};
    const uint warp = get_local_id(0) / 32, lane = get_local_id(0) % 32;
    const uint own_k = warp * STEPS * STEP_K + lane % 4 * CHUNK_K;

    WeightTurn turn, next;
    griddepcontrol_wait();
    load_turn(&args, &tile, both, own_k, &next);
    AWAIT_PRODUCER();

    float sums[FRAGMENTS][TILE_M / 2] = {{0}};
    NO_UNROLL
    for (uint round = 0; round < args.k; round += ROUND_K) {
        turn = next;
        if (round + ROUND_K < args.k)
            load_turn(&args, &tile, both, round + ROUND_K + own_k, &next);
        multiply_turn(&args, &tile, shared, TENSOR(a), round + own_k, &turn, sums);
    }

    local float(*const partials)[TILE_M][FRAGMENTS * 16] = (local void*)shared.bytes;
    EACH (fragment, FRAGMENTS) {
        EACH (i, TILE_M / 2) {
            partials[warp][i / 4 * 8 + lane % 4 * 2 + i % 2][fragment * 16 + i / 2 % 2 * 8 + lane / 4] =
                sums[fragment][i];
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint row = get_local_id(0) / (TILE_N / 4), across = get_local_id(0) % (TILE_N / 4) * 4;
    if (row >= TILE_M || tile.row + row >= args.a.lines || tile.column + across >= args.b.lines)
        return;
    vec totals[1 + HAS_GATE] = {0};
    EACH (i, WARPS * (1 + HAS_GATE)) {
        const uint line = across / FRAGMENT_N * 16 + across % FRAGMENT_N + i / WARPS * 8;
        totals[i / WARPS] += *(local const vec*)&partials[i % WARPS][row][line];
    }
    EpilogueTensors tensors = EPILOGUE_TENSORS(tile.batch, tile.at);
#if HAS_GATE
    tensors.operands.gate = args.epilogue.alpha * totals[1];
#endif
    apply_epilogue(&args.epilogue, tensors, tile.row + row, tile.column + across, totals[0]);
}
