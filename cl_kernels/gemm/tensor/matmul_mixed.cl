// The mixed-input product on Hopper's tensor cores: floats by codes. The factors swap places, so that weights are
// dequantized in the registers that `wgmma` reads them from, and never lie in local memory as floats.
//
// Each warp of the consumers has 16 lines of weights and all TILE_M rows of A. Warps of the last warpgroup produce,
// tile after tile, each through its own tensor map: A into a ring of STAGES steps, and codes into a ring of their own.
// The host splits K between stages of codes, and past its end A is zeros.
#define WGMMA_RS_N TILE_M
#define WGMMA_RS_TRANSPOSED 0
#include "gemm/tensor/matmul_mixed_codes.h"
#include "gemm/tensor/pipeline.h"

#define TILE_K 64
#define SUMS (TILE_M / 2)
#define CONSUMERS (TILE_N / 64)
#define CONSUMER_WARPS (4 * CONSUMERS)
#define PRODUCER_WARPS (2 + HAS_GATE)

// Results leave through a warp's staging tile, SUBTILE_M rows at a time.
#define SUBTILE_M (VEC == 8 ? 64 : 32)
#define ROW_STEP (32 * VEC / WARP_COLUMNS)
#define OWN_VECTORS (SUBTILE_M / ROW_STEP)
#define OWN_COLUMNS 1
#define ADDS_C_FIRST 0
#include "gemm/tensor/store_vectors.h"

#define STAGE_BYTES (TILE_M * ROW_BYTES)
#define CODE_STAGE_BYTES (TILE_N * ROW_BYTES)
#define CODES_AT (STAGES * STAGE_BYTES)
#define STAGING_AT (CODES_AT + CODE_STAGES * CODE_STAGE_BYTES)
#define MAPS_AT (STAGING_AT + CONSUMER_WARPS * SUBTILE_M * 16 * 4)
#define FULL_AT (MAPS_AT + PRODUCER_WARPS * 128)
#define EMPTY_AT (FULL_AT + 8 * (STAGES + CODE_STAGES))
#define CODES_FULL_AT (FULL_AT + 8 * STAGES)
#define CODES_EMPTY_AT (EMPTY_AT + 8 * STAGES)

typedef struct {
    TensorMap map;
    PipelineState state;
} Producer;

/// 0 has A, 1 the codes, and 2 those of the gate.
INLINE uint producer_warp(void) { return get_local_id(0) / 32 % 4; }

INLINE void start_producer(const MatMulArgs* args, SharedMemory shared, SrcPtr a, const Blocks* both, DstPtr maps,
                           Producer* producer) {
    const uint warp = producer_warp(), line_bytes = code_offset(both[0], 1, 0);
    const TensorMap map = {maps + 128 * (PRODUCER_WARPS * get_group_id(0) + warp),
                           warp == 0   ? a
                           : warp == 1 ? both[0].codes
                                       : both[1].codes,
                           warp == 0 ? (uint2)(2 * args->k, args->a.lines) : (uint2)(line_bytes, args->b.lines),
                           warp == 0 ? 2 * (ulong)args->a.line_stride : line_bytes,
                           warp == 0 ? TILE_M : TILE_N / (1 + HAS_GATE)};
    write_tensor_map(shared, MAPS_AT + 128 * warp, &map);
    producer->map = map;
    producer->state.stage = producer->state.phase = 0;
}

/// The stage that starts at `k`, if this warp has one.
INLINE void produce(SharedMemory shared, const Tile* tile, Producer* producer, uint k) {
    const bool is_a = producer_warp() == 0;
    if (!is_a && k % CODE_STAGE_K != 0)
        return;
    const uint stage = producer->state.stage, mbarrier = 8 * (is_a ? stage : STAGES + stage);
    const uint to =
        is_a ? stage * STAGE_BYTES : CODES_AT + stage * CODE_STAGE_BYTES + (producer_warp() - 1) * CODE_STAGE_BYTES / 2;
    mbarrier_wait(shared, EMPTY_AT + mbarrier, producer->state.phase ^ 1);
    cp_async_bulk_tensor(shared, to, &producer->map,
                         is_a ? (uint3)(2 * k, tile->row, 0) : (uint3)(k / (8 / BITS), tile->column, 0),
                         FULL_AT + mbarrier);
    advance(&producer->state, is_a ? STAGES : CODE_STAGES);
}

typedef struct {
    PipelineState a, codes;
    LoadedBlocks next;
    HeldBlocks blocks;
} Consumer;

/// It is dequantized while the step before is multiplied. Three consumers cover for each other instead, since they have
/// no registers for that.
INLINE void consume_step(SharedMemory shared, Consumer* consumer, int first_chunk, bool is_first, float* sums) {
    if (first_chunk == 0)
        mbarrier_wait(shared, CODES_FULL_AT + 8 * consumer->codes.stage, consumer->codes.phase);
    CodeChunk chunks[TILE_K / CHUNK_K][2];
    EACH (i, TILE_K / CHUNK_K / 2) {
        read_chunks(shared, CODES_AT + consumer->codes.stage * CODE_STAGE_BYTES, &consumer->blocks, first_chunk + 2 * i,
                    chunks + 2 * i);
    }
    mbarrier_wait(shared, FULL_AT + 8 * consumer->a.stage, consumer->a.phase);
    uint4 fragments[TILE_K / 16];
    EACH (i, TILE_K / 16) {
        fragments[i] = dequantized(chunks[16 * i / CHUNK_K], 16 * i % CHUNK_K / 8);
    }
    wgmma_fence();
    EACH (i, TILE_K / 16) {
        wgmma_mma_async_rs(shared, sums, fragments[i],
                           make_smem_desc(shared, consumer->a.stage * STAGE_BYTES, 32 * i, 16));
    }
    wgmma_commit_group();
    await(sums, SUMS, CONSUMERS > 2);
    release_previous(shared, EMPTY_AT, consumer->a, STAGES, !is_first);
    advance(&consumer->a, STAGES);
}

/// Of a work-item's `own` row plus a constant. Rows are swizzled in pairs, so that writes do not meet in a bank.
INLINE local float* staging_at(SharedMemory shared, uint own, int further, uint line) {
    const uint row = own + further % 8;
    return (local float*)(shared.bytes + STAGING_AT) +
           (get_local_id(0) / 32 * SUBTILE_M * 16 + (row * 16 + line ^ row / 2 % 4 * 8)) + further / 8 * 128;
}

/// Each subtile is taken from the front and the rest move up, so that one copy of the epilogue serves them all.
INLINE void store_tile(const EpilogueArgs* args, EpilogueTensors* tensors, uint2 corner, SharedMemory shared,
                       float* sums) {
    const uint lane = get_local_id(0) % 32, row = lane * VEC / WARP_COLUMNS, line = lane * VEC % WARP_COLUMNS;
    const uint column = corner.y + get_local_id(0) / 32 * WARP_COLUMNS + line;
    const vec bias = load_bias(args, *tensors, column);
    NO_UNROLL
    for (uint first = 0; first < TILE_M; first += SUBTILE_M) {
        EACH (i, SUBTILE_M / 2) {
            *staging_at(shared, lane % 4 * 2, i / 4 * 8 + i % 2, i / 2 % 2 * 8 + lane / 4) = sums[i];
        }
        bar_warp_sync();
        vec values[OWN_VECTORS], gates[OWN_VECTORS];
        EACH (i, OWN_VECTORS) {
            values[i] = *(local const vec*)staging_at(shared, row, i * ROW_STEP, line);
            gates[i] = *(local const vec*)staging_at(shared, row, i * ROW_STEP, line + HAS_GATE * 8);
        }
        bar_warp_sync();
        store_vectors(args, tensors, corner.x + first + row, &column, values, gates, &bias);
        EACH (i, SUMS - SUBTILE_M / 2) {
            sums[i] = sums[i + SUBTILE_M / 2];
        }
    }
}

KERNEL void matmul_mixed(MATMUL_TENSORS, OUTPUT(maps), SCALARS(MatMulArgs args)) {
    DECLARE_SHARED(shared, CODES_EMPTY_AT + 8 * CODE_STAGES);
    if (get_local_id(0) < STAGES + CODE_STAGES) {
        mbarrier_init(shared, FULL_AT + 8 * get_local_id(0), get_local_id(0) < STAGES ? 1 : 1 + HAS_GATE);
        mbarrier_init(shared, EMPTY_AT + 8 * get_local_id(0), CONSUMER_WARPS);
        fence_proxy_async();
    }
    const Blocks both[] = {BLOCKS_OF(b), GATE_BLOCKS};
    const uint warpgroup = shfl_sync_idx(shared, get_local_id(0) / 128, 0);
    Producer producer;
    barrier(CLK_LOCAL_MEM_FENCE);
#if EMULATE_PTX
    // Nothing may wait, so the first consumers also produce, by turns.
    start_producer(&args, shared, TENSOR(a), both, TENSOR(maps), &producer);
#else
    if (warpgroup == CONSUMERS) {
        if (TILE_M > 128) // The consumers' sums need more than an equal share of the registers.
            setmaxnreg(dec, 40);
        if (producer_warp() >= PRODUCER_WARPS)
            return;
        start_producer(&args, shared, TENSOR(a), both, TENSOR(maps), &producer);
        if (!elect_sync())
            return;
        NO_UNROLL
        for (uint index = get_group_id(0); index < args.tiles; index += get_num_groups(0)) {
            const Tile tile = tile_at(&args, index, true);
            NO_UNROLL
            for (uint k = tile.k_begin; k < tile.k_end || k % CODE_STAGE_K != 0; k += TILE_K)
                produce(shared, &tile, &producer, k);
        }
        return;
    }
    if (TILE_M > 128)
        setmaxnreg(inc, 232);
#endif
    Consumer consumer = {0};
    Tile tile = tile_at(&args, get_group_id(0), true);
    load_blocks(&args, both, tile.column, tile.k_begin, &consumer.next);
    NO_UNROLL
    for (uint index = get_group_id(0); index < args.tiles; index += get_num_groups(0)) {
        float sums[SUMS] = {0};
        NO_UNROLL
        for (uint k = tile.k_begin; k < tile.k_end; k += CODE_STAGE_K) {
            hold_blocks(&args, &consumer.next, k, &consumer.blocks);
            load_blocks(&args, both, tile.column, k + CODE_STAGE_K, &consumer.next);
            // Every instruction here adds to the time of the multiplies. Unrolled, it has each chunk at a fixed place.
            EACH (step, CODE_STAGE_K / TILE_K) {
#if EMULATE_PTX
                barrier(CLK_LOCAL_MEM_FENCE);
                if (warpgroup == 0 && producer_warp() < PRODUCER_WARPS && elect_sync())
                    produce(shared, &tile, &producer, k + step * TILE_K);
                barrier(CLK_LOCAL_MEM_FENCE);
#endif
                consume_step(shared, &consumer, step * TILE_K / CHUNK_K, step == 0 && k == tile.k_begin, sums);
            }
            advance(&consumer.codes, CODE_STAGES);
            release_previous(shared, CODES_EMPTY_AT, consumer.codes, CODE_STAGES, true);
        }
        const uint2 corner = (uint2)(tile.row, tile.column);
        EpilogueTensors tensors = EPILOGUE_TENSORS(0, tile.at);
        tile = tile_at(&args, min(index + (uint)get_num_groups(0), args.tiles - 1), true);
        load_blocks(&args, both, tile.column, tile.k_begin, &consumer.next);
        await(sums, SUMS, true);
        release_previous(shared, EMPTY_AT, consumer.a, STAGES, true);
        store_tile(&args.epilogue, &tensors, corner, shared, sums);
    }
}
