// The product on Hopper's tensor cores, with specialized warps. The first two warpgroups are consumers, which
// multiply and store. The rest produce: they fill a ring of STAGES stages, tile after tile, with A through a tensor
// map. Each stage has an mbarrier that says when it is full, and one that says when it is empty.
//
// Either both consumers cooperate on each tile, or with PINGPONG they take turns with whole tiles, so that one stores
// while the other multiplies.
#include "gemm/tensor/matmul_specialized_weights.h"

// The warpgroups start with equal shares of 512, in eights.
#define WARPGROUPS (GROUP_SIZE / 128)
#define CONSUMER_REGISTERS ((64 / WARPGROUPS * 8 * WARPGROUPS - (WARPGROUPS - 2) * PRODUCER_REGISTERS) / 2)

#define STAGING_AT (STAGES * STAGE_BYTES)
#define MAP_AT (STAGING_AT + 8 * STAGING_BYTES)
#define FULL_AT (MAP_AT + 128)
#define EMPTY_AT (FULL_AT + 8 * STAGES)

/// A place in the ring. The phase changes with each lap.
typedef struct {
    uint stage, phase;
} PipelineState;

INLINE void advance(PipelineState* state) {
    const bool wraps = state->stage == STAGES - 1;
    state->stage = wraps ? 0 : state->stage + 1;
    state->phase ^= wraps;
}

typedef struct {
    Loader loader;
    Weights weights;
    TensorMap a;
    PipelineState state;
} Producer;

INLINE void map_a(Producer* producer, DstPtr maps) {
    const MatMulArgs* const args = producer->loader.args;
    if (producer_item() < 32)
        producer->a =
            make_tensor_map(producer->loader.shared, MAP_AT, maps + 128 * get_group_id(0), producer->loader.a,
                            (uint2)(args->k * ELEMENT_SIZE, args->a.lines), (ulong)args->a.line_stride * ELEMENT_SIZE);
}

INLINE void start_tile(Producer* producer, uint index) {
    producer->loader.tile = tile_at(producer->loader.args, index, GROUP_M);
    start_weights(&producer->loader, &producer->weights);
}

INLINE void produce_step(Producer* producer, uint k) {
    const Loader* const loader = &producer->loader;
    const uint stage = producer->state.stage, full = FULL_AT + 8 * stage;
    mbarrier_wait(loader->shared, EMPTY_AT + 8 * stage, producer->state.phase ^ 1);
    if (producer_item() == 0)
        cp_async_bulk_tensor(loader->shared, stage * STAGE_BYTES, &producer->a,
                             (uint2)(k * ELEMENT_SIZE, loader->tile.row), full);
    load_stage_weights(loader, &producer->weights, k, stage);
    advance(&producer->state);
}

/// Of the step before `state`, whose multiplies have ended.
INLINE void release(SharedMemory shared, PipelineState state, bool exists) {
    mbarrier_arrive(shared, EMPTY_AT + 8 * (state.stage == 0 ? STAGES - 1 : state.stage - 1),
                    exists & (get_local_id(0) % 32 == 0));
}

/// Its multiplies run on into the next step.
INLINE void consume_step(SharedMemory shared, PipelineState* state, Accumulators* acc, bool is_first) {
    mbarrier_wait(shared, FULL_AT + 8 * state->stage, state->phase);
    if (!B_BULK_COPY)
        fence_proxy_async();
    EACH (iter, MMA_ITERS) {
        mma_step(shared, state->stage * STAGE_BYTES, iter, acc, true);
    }
    mma_wait(acc, false);
    release(shared, *state, !is_first);
    advance(state);
}

KERNEL void matmul_specialized(MATMUL_TENSORS, OUTPUT(maps), SCALARS(MatMulArgs args)) {
    DECLARE_SHARED(shared, EMPTY_AT + 8 * STAGES);
    if (get_local_id(0) == 0) {
        EACH (stage, STAGES) {
            mbarrier_init(shared, FULL_AT + 8 * stage, 1 + B_ARRIVALS);
            mbarrier_init(shared, EMPTY_AT + 8 * stage, TILE_THREADS / 32);
        }
        fence_proxy_async();
    }
    Producer producer = {{&args, {0}, TENSOR(a), TENSOR(b), shared, FULL_AT}, {BLOCKS_OF(b), GATE_BLOCKS}};
    PipelineState state = {0, 0};

#if EMULATE_PTX
    // Nothing may wait, so the work-items of one tile play both parts in turn.
    map_a(&producer, TENSOR(maps));
    for (uint index = get_group_id(0); index < args.tiles; index += get_num_groups(0)) {
        start_tile(&producer, index);
        const Tile* const tile = &producer.loader.tile;
        Accumulators acc = {0};
        for (uint k = tile->k_begin; k < tile->k_end; k += TILE_K) {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (get_local_id(0) < PRODUCER_THREADS)
                produce_step(&producer, k);
            barrier(CLK_LOCAL_MEM_FENCE);
            consume_step(shared, &state, &acc, k == tile->k_begin);
        }
        release(shared, state, true);
        EpilogueTensors tensors = EPILOGUE_TENSORS(0, tile->at);
        epilogue_tile(&args.epilogue, &tensors, tile, &acc, shared.bytes + STAGING_AT);
    }
#else
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint warpgroup = shfl_sync_idx_0(get_local_id(0) / 128);
    if (warpgroup >= 2) {
        setmaxnreg(dec, PRODUCER_REGISTERS);
        if (producer_item() >= PRODUCER_THREADS)
            return;
        map_a(&producer, TENSOR(maps));
        NO_UNROLL
        for (uint index = get_group_id(0); index < args.tiles; index += get_num_groups(0)) {
            start_tile(&producer, index);
            UNROLL_PRODUCER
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
            Accumulators acc = {0};
            // Each consumer has a named barrier, at which the other gives it the turn.
            if (PINGPONG && index >= get_num_groups(0))
                bar_sync(1 + consumer, 256);
            NO_UNROLL
            for (uint k = tile.k_begin; k < tile.k_end; k += TILE_K)
                consume_step(shared, &state, &acc, k == tile.k_begin);
            if (PINGPONG && index + get_num_groups(0) < args.tiles)
                bar_arrive(2 - consumer, 256);
            mma_wait(&acc, true);
            release(shared, state, true);
            EpilogueTensors tensors = EPILOGUE_TENSORS(0, tile.at);
            epilogue_tile(&args.epilogue, &tensors, &tile, &acc, shared.bytes + STAGING_AT);
        }
    }
#endif
}
