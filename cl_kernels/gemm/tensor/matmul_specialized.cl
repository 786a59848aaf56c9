// The product on Hopper's tensor cores, with specialized warps. The first two warpgroups are consumers, which
// multiply and store. One warp of the third produces: it fills a ring of STAGES stages, tile after tile, with A through
// a tensor map and B by bulk copies.
//
// Either both consumers cooperate on each tile, or with PINGPONG they take turns with whole tiles, so that one stores
// while the other multiplies.
#include "gemm/tensor/matmul_tensor_epilogue.h"
#include "gemm/tensor/matmul_weights.h"
#include "gemm/tensor/matmul_zero_points.h"
#include "gemm/tensor/pipeline.h"

// The three warpgroups start with 168 each.
#define PRODUCER_REGISTERS 40
#define CONSUMER_REGISTERS 232

#define STAGING_AT (STAGES * STAGE_BYTES)
#define MAP_AT (STAGING_AT + 8 * STAGING_BYTES)
#define FULL_AT (MAP_AT + 128)
#define EMPTY_AT (FULL_AT + 8 * STAGES)

// With HAS_GATE, its subtiles and those of B take turns.
#define COPY_LINES (HAS_GATE ? SUBTILE_N : TILE_N)
#define COPIES (TILE_N / COPY_LINES)

typedef struct {
    Loader loader;
    Blocks b, gate;
    TensorMap a;
    PipelineState state;
} Producer;

/// The producer follows the two consumers, or under emulation is the first warp.
INLINE uint producer_item(void) { return get_local_id(0) % 256; }

INLINE void map_a(Producer* producer, DstPtr maps) {
    const MatMulArgs* const args = producer->loader.args;
    producer->a = make_tensor_map(producer->loader.shared, MAP_AT, maps + 128 * get_group_id(0), producer->loader.a,
                                  (uint2)(args->k * ELEMENT_SIZE, args->a.lines),
                                  (ulong)args->a.line_stride * ELEMENT_SIZE, TILE_M);
}

INLINE void load_weights_bulk(const Producer* producer, uint k, uint stage) {
    const Loader* const loader = &producer->loader;
    EACH (copy, COPIES) {
        const uint first = loader->tile.column + copy / 2 * COPY_LINES, full = FULL_AT + 8 * stage;
        const SrcPtr from = (copy % 2 == 0 ? producer->b : producer->gate).codes +
                            (ulong)locate(B, loader->args, &loader->tile, first, k).at * ELEMENT_SIZE;
        if (first < loader->args->b.lines)
            cp_async_bulk(loader->shared, stage * STAGE_BYTES + chunk_offset(B, copy * COPY_LINES, 0), from,
                          bulk_bytes(loader->args, first, COPY_LINES), full);
        else
            mbarrier_arrive(loader->shared, full, true);
    }
}

INLINE void produce_step(Producer* producer, uint k) {
    const Loader* const loader = &producer->loader;
    const uint stage = producer->state.stage, full = FULL_AT + 8 * stage;
    mbarrier_wait(loader->shared, EMPTY_AT + 8 * stage, producer->state.phase ^ 1);
    if (producer_item() == 0) {
        cp_async_bulk_tensor(loader->shared, stage * STAGE_BYTES, &producer->a,
                             (uint2)(k * ELEMENT_SIZE, loader->tile.row), full);
        load_weights_bulk(producer, k, stage);
    }
    advance(&producer->state, STAGES);
}

/// Its multiplies run on into the next step.
INLINE void consume_step(SharedMemory shared, PipelineState* state, Accumulators* acc, SumsOfA* of_a, bool is_first) {
    mbarrier_wait(shared, FULL_AT + 8 * state->stage, state->phase);
    EACH (iter, MMA_ITERS) {
        mma_step(shared, state->stage * STAGE_BYTES, iter, acc, true);
    }
    sum_a(shared, state->stage * STAGE_BYTES, of_a);
    mma_wait(acc, false);
    release_previous(shared, EMPTY_AT, *state, STAGES, !is_first);
    advance(state, STAGES);
}

KERNEL void matmul_specialized(MATMUL_TENSORS, OUTPUT(maps), SCALARS(MatMulArgs args)) {
    DECLARE_SHARED(shared, EMPTY_AT + 8 * STAGES);
    if (get_local_id(0) == 0) {
        EACH (stage, STAGES) {
            mbarrier_init(shared, FULL_AT + 8 * stage, 1 + COPIES);
            mbarrier_init(shared, EMPTY_AT + 8 * stage, TILE_THREADS / 32);
        }
        fence_proxy_async();
    }
    Producer producer = {{&args, {0}, TENSOR(a), TENSOR(b), shared, FULL_AT}, BLOCKS_OF(b), GATE_BLOCKS};
    PipelineState state = {0, 0};

#if EMULATE_PTX
    // Nothing may wait, so the work-items of one tile play both parts in turn.
    map_a(&producer, TENSOR(maps));
    for (uint index = get_group_id(0); index < args.tiles; index += get_num_groups(0)) {
        producer.loader.tile = tile_at(&args, index, GROUP_M);
        const Tile* const tile = &producer.loader.tile;
        EpilogueTensors tensors = EPILOGUE_TENSORS(0, tile->at);
        Addends addends;
        load_addends(&args.epilogue, &tensors, tile, &addends);
        SumsOfA of_a = {0};
        Accumulators acc = {0};
        start_sums(&args.epilogue, TENSOR(c), tile, &acc);
        for (uint k = tile->k_begin; k < tile->k_end; k += TILE_K) {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (get_local_id(0) < 32)
                produce_step(&producer, k);
            barrier(CLK_LOCAL_MEM_FENCE);
            consume_step(shared, &state, &acc, &of_a, k == tile->k_begin);
        }
        release_previous(shared, EMPTY_AT, state, STAGES, true);
        subtract_zero_point_of_b(&producer.loader, &of_a, &acc);
        epilogue_tile(&args.epilogue, &tensors, tile, &addends, &acc, shared.bytes + STAGING_AT);
    }
#else
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint warpgroup = shfl_sync_idx(shared, get_local_id(0) / 128, 0);
    if (warpgroup >= 2) {
        setmaxnreg(dec, PRODUCER_REGISTERS);
        if (producer_item() >= 32)
            return;
        map_a(&producer, TENSOR(maps));
        NO_UNROLL
        for (uint index = get_group_id(0); index < args.tiles; index += get_num_groups(0)) {
            producer.loader.tile = tile_at(&args, index, GROUP_M);
            NO_UNROLL
            for (uint k = producer.loader.tile.k_begin; k < producer.loader.tile.k_end; k += TILE_K) {
                produce_step(&producer, k);
                bar_warp_sync(); // A lane that fell two phases behind would wait for ever.
            }
        }
    } else {
        setmaxnreg(inc, CONSUMER_REGISTERS);
        const uint consumer = PINGPONG ? warpgroup : 0;
        NO_UNROLL
        for (uint index = get_group_id(0), turn = 0; index < args.tiles; index += get_num_groups(0), turn ^= PINGPONG) {
            const Tile tile = tile_at(&args, index, GROUP_M);
            if (turn != consumer) {
                const uint end = state.stage + (tile.k_end - tile.k_begin + TILE_K - 1) / TILE_K;
                state.stage = end % STAGES;
                state.phase ^= end / STAGES % 2;
                continue;
            }
            EpilogueTensors tensors = EPILOGUE_TENSORS(0, tile.at);
            Addends addends;
            load_addends(&args.epilogue, &tensors, &tile, &addends);
            SumsOfA of_a = {0};
            Accumulators acc = {0};
            start_sums(&args.epilogue, TENSOR(c), &tile, &acc);
            // Each consumer has a named barrier, at which the other gives it the turn.
            if (PINGPONG && index >= get_num_groups(0))
                bar_sync(1 + consumer, 256);
            NO_UNROLL
            for (uint k = tile.k_begin; k < tile.k_end; k += TILE_K)
                consume_step(shared, &state, &acc, &of_a, k == tile.k_begin);
            if (PINGPONG && index + get_num_groups(0) < args.tiles)
                bar_arrive(2 - consumer, 256);
            mma_wait(&acc, true);
            release_previous(shared, EMPTY_AT, state, STAGES, true);
            subtract_zero_point_of_b(&producer.loader, &of_a, &acc);
            epilogue_tile(&args.epilogue, &tensors, &tile, &addends, &acc, shared.bytes + STAGING_AT);
        }
    }
#endif
}
