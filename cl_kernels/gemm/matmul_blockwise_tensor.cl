// The product of many rows with weights that are quantized in blocks, on Hopper's tensor cores. Only the first factor of
// `wgmma` may come from registers, so the product is transposed: each warp dequantizes 16 lines of weights while the
// last step's are multiplied, and TILE_M rows of A go round a ring of STAGES. The host has made those contiguous along M.
#define WGMMA_RS_N TILE_M
#include "arch/swizzled_rows.h"
#include "gemm/matmul_weights.h"

#define STAGE_BYTES BYTES_OF(STEP_K, TILE_M)
// At the end the results pass through the same memory, to be transposed back.
#define RESULTS_PITCH (TILE_N + 4)
#define RESULTS_BYTES (TILE_M * RESULTS_PITCH * 4)
#define WARPS (GROUP_SIZE / 32)
#define ROWS_AT_ONCE 8

/// Which k of a step the instructions take as their `i`th.
INLINE uint k_in_step(uint i) { return i % 8 / 2 * CHUNK_K + i / 32 * 8 + paired_code(i % 32 / 8, i % 2); }

INLINE void load_stage(const MatMulArgs* args, const Tile* tile, SharedMemory shared, SrcPtr a, uint first_k,
                       uint stage) {
    const uint i = get_local_id(0) / 8, chunk = get_local_id(0) % 8;
    EACH (round, STEP_K / 32) {
        const uint k = first_k + k_in_step(i) + 8 * round;
        const SrcPtr own = opaque_pointer(a + 2 * (ulong)(k * args->a.k_stride + tile->row + 8 * chunk));
        EACH (block, TILE_M / 64) {
            cp_async(shared,
                     stage * STAGE_BYTES + chunk_offset(STEP_K, i, chunk) + (block * STEP_K + 32 * round) * ROW_BYTES,
                     own + block * ROW_BYTES, (k < args->k) & (tile->row + 64 * block + 8 * chunk < args->a.lines),
                     false);
        }
    }
    cp_async_commit_group();
}

/// The first of a work-item's two, in the tile.
INLINE uint own_line(void) { return get_local_id(0) / 32 * 16 + get_local_id(0) % 32 / 4; }

INLINE void load_chunks(const MatMulArgs* args, const Tile* tile, Blocks b, uint first_k, WeightChunk chunks[2]) {
    EACH (i, 2) {
        chunks[i] = load_weights(args, tile, b, tile->column + own_line() + 8 * i, first_k + get_local_id(0) % 4 * CHUNK_K);
    }
}

INLINE void dequantize_step(const WeightChunk chunks[2], uint4 fragments[STEP_K / 16]) {
    EACH (octet, CHUNK_K / 8) {
        weight_fragments(chunks, octet, fragments + 2 * octet);
    }
    EACH (i, STEP_K / 16) { // Or the compiler may leave the work until after the wait.
        fragments[i] = fence_fragment(fragments[i]);
    }
}

/// Several rows' operands are loaded before any is stored, since dst may lie on them.
INLINE void store_results(const EpilogueArgs* args, EpilogueTensors tensors, const Tile* tile, SharedMemory shared,
                          const float* sums) {
    local float(*const results)[RESULTS_PITCH] = (local void*)shared.bytes;
    cp_async_wait_group(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH (i, TILE_M / 2) {
        results[i / 4 * 8 + get_local_id(0) % 4 * 2 + i % 2][own_line() + i / 2 % 2 * 8] = sums[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint across = get_local_id(0) % 32 * 4, column = tile->column + across;
    const vec bias = load_bias(args, tensors, column);
    NO_UNROLL
    for (uint first = get_local_id(0) / 32 * ROWS_AT_ONCE; first < TILE_M; first += WARPS * ROWS_AT_ONCE) {
        const uint row = tile->row + first;
        vec values[ROWS_AT_ONCE];
        EACH (i, ROWS_AT_ONCE) {
            values[i] = add_bias(args, *(local const vec*)&results[first + i][across], bias);
        }
        if (has_c(args))
            EACH (i, ROWS_AT_ONCE) {
                values[i] = add_c(args, tensors, row + i, column, values[i]);
            }
        EACH (i, ROWS_AT_ONCE) {
            values[i] = final_value(args, tensors, row + i, column, values[i]);
        }
        EACH (i, ROWS_AT_ONCE) {
            store_result(args, tensors, row + i, column, values[i]);
        }
    }
}

KERNEL void matmul_blockwise_tensor(MATMUL_PARAMETERS) {
    DECLARE_SHARED(shared, STAGES * STAGE_BYTES > RESULTS_BYTES ? STAGES * STAGE_BYTES : RESULTS_BYTES);
    const Tile tile = tile_at(&args, get_group_id(0), 8);
    const Blocks b = BLOCKS_OF(b);
    WeightChunk chunks[2], later[2];
    load_chunks(&args, &tile, b, 0, chunks);
    load_chunks(&args, &tile, b, STEP_K, later);
    NO_UNROLL
    for (uint stage = 0; stage < STAGES - 1; ++stage)
        load_stage(&args, &tile, shared, TENSOR(a), stage * STEP_K, stage);

    float sums[TILE_M / 2] = {0};
    uint4 weights[STEP_K / 16], next[STEP_K / 16];
    dequantize_step(chunks, next);
    NO_UNROLL
    for (uint k = 0, stage = 0; k < args.k; k += STEP_K, stage = stage == STAGES - 1 ? 0 : stage + 1) {
        EACH (i, STEP_K / 16) {
            weights[i] = fence_fragment(next[i]);
        }
        cp_async_wait_group(STAGES - 2);
        fence_proxy_async();
        barrier(CLK_LOCAL_MEM_FENCE);
        multiply_rows(shared, stage * STAGE_BYTES, STEP_K, weights, sums);
        dequantize_step(later, next);
        load_chunks(&args, &tile, b, k + 2 * STEP_K, later);
        load_stage(&args, &tile, shared, TENSOR(a), k + (STAGES - 1) * STEP_K, (stage == 0 ? STAGES : stage) - 1);
        await(sums, TILE_M / 2, true);
    }
    const EpilogueTensors tensors = EPILOGUE_TENSORS(tile.batch, tile.at);
    store_results(&args.epilogue, tensors, &tile, shared, sums);
}
