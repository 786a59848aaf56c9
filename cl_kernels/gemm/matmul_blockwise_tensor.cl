// The product of many rows with weights that are quantized in blocks, on Hopper's tensor cores. Only the first factor
// of `wgmma` may come from registers, so the product is transposed: each warp dequantizes 16 lines of weights while the
// last step's are multiplied, and TILE_M rows of A, which the host has made contiguous along M, go round a ring of
// STAGES.
#define WGMMA_RS_N TILE_M
#include "arch/swizzled_rows.h"
#include "gemm/matmul_weights.h"

#define STAGE_BYTES BYTES_OF(STEP_K, TILE_M)
// At the end the results pass through the same memory, to be transposed back.
#define RESULTS_PITCH (TILE_N + 4)
#define RESULTS_BYTES (TILE_M * RESULTS_PITCH * 4)
#define WARPS (GROUP_SIZE / 32)
#define OCTETS (CHUNK_K / 8)
#define PREFETCHED_STEPS 6
#define ROWS_AT_ONCE 8

/// The 32 rows of a stage that one octet of each chunk multiplies.
INLINE void load_octet(const MatMulArgs* args, const Tile* tile, SharedMemory shared, SrcPtr a, uint first_k,
                       uint stage, int octet) {
    const uint row = get_local_id(0) / 8, chunk = get_local_id(0) % 8;
    const uint k = first_k + row % 8 / 2 * CHUNK_K + 8 * octet + paired_code(row / 8, row % 2);
    const SrcPtr own = opaque_pointer(a + 2 * (ulong)(k * args->a.k_stride + tile->row + 8 * chunk));
    EACH (block, TILE_M / 64) {
        cp_async(shared,
                 stage * STAGE_BYTES + chunk_offset(STEP_K, row, chunk) + (block * STEP_K + 32 * octet) * ROW_BYTES,
                 own + block * ROW_BYTES, (k < args->k) & (tile->row + 64 * block + 8 * chunk < args->a.lines), false);
    }
}

/// The first of a work-item's two, in the tile.
INLINE uint own_line(void) { return get_local_id(0) / 32 * 16 + get_local_id(0) % 32 / 4; }

INLINE void load_chunks(const MatMulArgs* args, const Tile* tile, Blocks b, uint first_k, WeightChunk chunks[2]) {
    EACH (i, 2) {
        chunks[i] =
            load_weights(args, tile, b, tile->column + own_line() + 8 * i, first_k + get_local_id(0) % 4 * CHUNK_K);
    }
}

/// The cache line that has a code, or its scale.
INLINE void prefetch_weights(const MatMulArgs* args, Blocks b, uint line, uint k, bool scales) {
    if (line < args->b.lines && k < args->k)
        prefetch_l2(scales ? b.scales + 2 * (ulong)(line * b.count + k / BLOCK_SIZE)
                           : b.codes + code_offset(b, line, k));
}

/// The fences keep the compiler from leaving the work until after the wait.
INLINE void dequantize_octet(const WeightChunk chunks[2], int octet, uint4 fragments[2]) {
    weight_fragments(chunks, octet, fragments);
    fragments[0] = fence_fragment(fragments[0]);
    fragments[1] = fence_fragment(fragments[1]);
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
    for (uint stage = 0; stage < STAGES - 1; ++stage) {
        EACH (octet, OCTETS) {
            load_octet(&args, &tile, shared, TENSOR(a), stage * STEP_K, stage, octet);
        }
        cp_async_commit_group();
    }
    float sums[TILE_M / 2] = {0};
    uint4 weights[2 * OCTETS], next[2 * OCTETS];
    EACH (octet, OCTETS) {
        dequantize_octet(chunks, octet, next + 2 * octet);
    }

    NO_UNROLL
    for (uint k = 0, stage = 0; k < args.k; k += STEP_K, stage = stage == STAGES - 1 ? 0 : stage + 1) {
        EACH (i, 2 * OCTETS) {
            weights[i] = fence_fragment(next[i]);
        }
        chunks[0] = later[0];
        chunks[1] = later[1];
        load_chunks(&args, &tile, b, k + 2 * STEP_K, later);
        prefetch_weights(&args, b, tile.column + own_line() + get_local_id(0) % 2 * 8, k + PREFETCHED_STEPS * STEP_K,
                         get_local_id(0) & 2);
        cp_async_wait_group(STAGES - 2);
        fence_proxy_async();
        barrier(CLK_LOCAL_MEM_FENCE);
        wgmma_fence();
        // Tensor cores queue little work, so all else goes into the gaps.
        EACH (i, 2 * OCTETS) {
            wgmma_mma_async_rs(shared, sums, weights[i],
                               make_smem_desc(shared, stage * STAGE_BYTES, i * 16 * ROW_BYTES, STEP_K * ROW_BYTES));
            if (i % 2 == 0)
                dequantize_octet(chunks, i / 2, next + i);
            else
                load_octet(&args, &tile, shared, TENSOR(a), k + (STAGES - 1) * STEP_K,
                           (stage == 0 ? STAGES : stage) - 1, i / 2);
        }
        wgmma_commit_group();
        cp_async_commit_group();
        await(sums, TILE_M / 2, true);
    }
    const EpilogueTensors tensors = EPILOGUE_TENSORS(tile.batch, tile.at);
    store_results(&args.epilogue, tensors, &tile, shared, sums);
}
