// The product of a few rows on tensor cores, whose time is that of reading the weights. A work-group has TILE_M rows of
// A, and FRAGMENTS times 16 lines of weights. Its warps take turns along K, and add up their sums at the end.
#include "gemm/tensor/matmul_gemv.h"

INLINE uint4 factor_pairs(const MatMulArgs* args, const Tile* tile, SrcPtr a, uint row, uint k) {
    return paired_as_weights(load_octet(args, tile, a, tile->row + row, k));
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
    const Tile tile = tile_at(&args, get_group_id(0) - PRODUCER_GROUPS, false);
    const Blocks both[] = {BLOCKS_OF(b), GATE_BLOCKS};
    const uint warp = get_local_id(0) / 32, lane = get_local_id(0) % 32;
    const uint own_k = first_own_k();

    WeightTurn turn, next;
    griddepcontrol_wait();
    load_turn(&args, &tile, both, tile.column, own_k, &next);
    AWAIT_PRODUCER();

    float sums[FRAGMENTS][TILE_M / 2] = {{0}};
    NO_UNROLL
    for (uint round = 0; round < args.k; round += ROUND_K) {
        turn = next;
        if (round + ROUND_K < args.k)
            load_turn(&args, &tile, both, tile.column, round + ROUND_K + own_k, &next);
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
    const EpilogueTensors tensors = EPILOGUE_TENSORS(tile.batch, tile.at);
    NO_UNROLL
    for (uint vector = get_local_id(0); vector < TILE_M * TILE_N / 4; vector += GROUP_SIZE) {
        const uint row = vector / (TILE_N / 4), across = vector % (TILE_N / 4) * 4;
        store_totals(&args, tensors, tile.row + row, tile.column + across,
                     &partials[0][row][across / FRAGMENT_N * 16 + across % FRAGMENT_N], TILE_M * FRAGMENTS * 16);
    }
}
