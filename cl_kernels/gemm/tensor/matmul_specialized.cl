// The product on Hopper's tensor cores, with specialized warps. The first two warpgroups are consumers, which
// multiply and store. One work-item of the third produces: it fills a ring of STAGES stages, tile after tile. With
// A_MISALIGNED all of them do, since then A comes by `cp.async`.
//
// Either both consumers cooperate on each tile, or with PINGPONG they take turns with whole tiles, so that one stores
// while the other multiplies.
#include "gemm/tensor/matmul_specialized_load.h"
#include "gemm/tensor/matmul_tensor_epilogue.h"
#include "gemm/tensor/matmul_zero_points.h"
#include "gemm/tensor/pipeline.h"

// The three warpgroups start with 168 each.
#define PRODUCER_REGISTERS 40
#define CONSUMER_REGISTERS 232

// Each consumer has a named barrier, at which the other gives it the turn.
#define TURN_BARRIER 1

#define STAGING_AT (STAGES * STAGE_BYTES)
#define MAPS_AT (STAGING_AT + 8 * STAGING_BYTES)
#define FULL_AT (MAPS_AT + MAPS * 128)
#define EMPTY_AT (FULL_AT + 8 * STAGES)
#define MAPS_WRITTEN_AT (EMPTY_AT + 8 * STAGES)

#define PRODUCER_ITEMS (A_MISALIGNED ? COPYING_ITEMS : 1)
#define STAGE_ARRIVALS (COPIES_OF(B) + (A_MISALIGNED ? COPYING_ITEMS : COPIES_OF(A)))

/// B goes first, as it is the less likely to be in a cache.
INLINE void produce_step(const Sources* sources, PipelineState* state, uint k, bool is_first_warp) {
    const uint full = FULL_AT + 8 * state->stage;
    mbarrier_wait(sources->loader.shared, EMPTY_AT + 8 * state->stage, state->phase ^ 1);
    if (!A_MISALIGNED || (is_first_warp && elect_sync()))
        load_operand(sources, B, k, state->stage, full);
    if (A_MISALIGNED) {
        load_stage(&sources->loader, ONLY_A, k, state->stage, 0, 1);
        cp_async_mbarrier_arrive_noinc(sources->loader.shared, full);
    } else {
        load_operand(sources, A, k, state->stage, full);
    }
    advance(state, STAGES);
}

#if !EMULATE_PTX
INLINE void produce(Sources* sources, bool is_first_warp) {
    const MatMulArgs* const args = sources->loader.args;
    PipelineState state = {0, 0};
    NO_UNROLL
    for (uint index = get_group_id(0); index < args->tiles; index += get_num_groups(0)) {
        sources->loader.tile = tile_at(args, index, true);
        mbarrier_wait(sources->loader.shared, MAPS_WRITTEN_AT, 0);
        NO_UNROLL
        for (uint k = sources->loader.tile.k_begin; k < sources->loader.tile.k_end; k += TILE_K) {
            produce_step(sources, &state, k, is_first_warp);
            if (A_MISALIGNED)
                bar_warp_sync(); // A lane that fell two phases behind would wait for ever.
        }
    }
    if (A_MISALIGNED) { // A work-item must outlive its copies.
        cp_async_commit_group();
        cp_async_wait_group(0);
    }
}
#endif

INLINE bool is_whole_step(const Tile* tile, uint k) { return k + TILE_K - MMA_K < tile->k_end; }

/// Its multiplies run on into the next step. Unless it `is_whole`, it leaves out the k-blocks past the tile's end.
INLINE void consume_step(SharedMemory shared, PipelineState* state, const Tile* tile, uint k, bool is_whole,
                         Accumulators* acc, SumsOfA* of_a) {
    mbarrier_wait(shared, FULL_AT + 8 * state->stage, state->phase);
    if (A_MISALIGNED)
        fence_proxy_async();
    if (is_whole) {
        EACH (iter, MMA_ITERS) {
            mma_step(shared, state->stage * STAGE_BYTES, iter, acc, true);
        }
    } else {
        NO_UNROLL
        for (uint iter = 0; iter * MMA_K < min(tile->k_end - k, (uint)TILE_K); ++iter) {
            wgmma_fence();
            wgmma_fragments(shared, state->stage * STAGE_BYTES, iter, acc, true);
            wgmma_commit_group();
        }
    }
    sum_a(shared, state->stage * STAGE_BYTES, of_a);
    mma_wait(acc, false);
    release_previous(shared, EMPTY_AT, *state, STAGES, k > tile->k_begin);
    advance(state, STAGES);
}

KERNEL void matmul_specialized(MATMUL_TENSORS, OUTPUT(maps), SCALARS(MatMulArgs args)) {
    DECLARE_SHARED(shared, MAPS_WRITTEN_AT + 8);
    if (get_local_id(0) == 0) {
        EACH (stage, STAGES) {
            mbarrier_init(shared, FULL_AT + 8 * stage, STAGE_ARRIVALS);
            mbarrier_init(shared, EMPTY_AT + 8 * stage, TILE_THREADS / 32);
        }
        mbarrier_init(shared, MAPS_WRITTEN_AT, MAPS);
        fence_proxy_async();
    }
    Sources sources = {{&args, {0}, TENSOR(a), TENSOR(b), shared, FULL_AT}, BLOCKS_OF(b), GATE_BLOCKS, TENSOR(maps)};
    PipelineState state = {0, 0};

#if EMULATE_PTX
    // Nothing may wait, so the work-items of one tile play both parts in turn.
    PipelineState produced = {0, 0};
    for (uint index = get_group_id(0); index < args.tiles; index += get_num_groups(0)) {
        sources.loader.tile = tile_at(&args, index, true);
        const Tile* const tile = &sources.loader.tile;
        EpilogueTensors tensors = EPILOGUE_TENSORS(tile->batch, tile->at);
        Addends addends;
        load_addends(&args.epilogue, &tensors, tile, &addends);
        SumsOfA of_a = {0};
        Accumulators acc = {0};
        start_sums(&args.epilogue, TENSOR(c), tile, &acc);
        for (uint k = tile->k_begin; k < tile->k_end; k += TILE_K) {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (get_local_id(0) < PRODUCER_ITEMS)
                produce_step(&sources, &produced, k, get_local_id(0) < 32);
            barrier(CLK_LOCAL_MEM_FENCE);
            consume_step(shared, &state, tile, k, is_whole_step(tile, k), &acc, &of_a);
        }
        release_previous(shared, EMPTY_AT, state, STAGES, true);
        subtract_zero_point_of_b(&sources.loader, &of_a, &acc);
        epilogue_tile(&args.epilogue, &tensors, tile, &addends, &acc, shared.bytes + STAGING_AT);
    }
#else
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint warp = shfl_sync_idx(shared, get_local_id(0) / 32, 0), warpgroup = warp / 4;
    if (warpgroup >= 2) {
        setmaxnreg(dec, PRODUCER_REGISTERS);
        // A map takes half a microsecond, so each has a warp of its own. Meanwhile the producer finds its first tile.
        if (warp % 4 > 0) {
            const uint which = warp % 4 - 1;
            const TensorMap map = tensor_map(&sources, which);
            if (which == MAP_OF_B ? !B_BULK_COPY : !A_MISALIGNED)
                write_tensor_map(shared, MAPS_AT + 128 * which, &map);
            mbarrier_arrive(shared, MAPS_WRITTEN_AT, get_local_id(0) % 32 == 0);
        }
        if (A_MISALIGNED || (warp % 4 == 0 && elect_sync()))
            produce(&sources, warp % 4 == 0);
    } else {
        prefetch_first_steps(&sources.loader);
        setmaxnreg(inc, CONSUMER_REGISTERS);
        const uint consumer = PINGPONG ? warpgroup : 0;
        NO_UNROLL
        for (uint index = get_group_id(0), turn = 0; index < args.tiles; index += get_num_groups(0), turn ^= PINGPONG) {
            const Tile tile = tile_at(&args, index, true);
            if (turn != consumer) {
                const uint end = state.stage + (tile.k_end - tile.k_begin + TILE_K - 1) / TILE_K;
                state.stage = end % STAGES;
                state.phase ^= end / STAGES % 2;
                continue;
            }
            EpilogueTensors tensors = EPILOGUE_TENSORS(tile.batch, tile.at);
            Addends addends;
            load_addends(&args.epilogue, &tensors, &tile, &addends);
            SumsOfA of_a = {0};
            Accumulators acc = {0};
            start_sums(&args.epilogue, TENSOR(c), &tile, &acc);
            if (PINGPONG && index >= get_num_groups(0))
                bar_sync(TURN_BARRIER + consumer, 256);
            uint k = tile.k_begin;
            NO_UNROLL
            for (; is_whole_step(&tile, k); k += TILE_K)
                consume_step(shared, &state, &tile, k, true, &acc, &of_a);
            if (k < tile.k_end)
                consume_step(shared, &state, &tile, k, false, &acc, &of_a);
            if (PINGPONG && index + get_num_groups(0) < args.tiles)
                bar_arrive(TURN_BARRIER + 1 - consumer, 256);
            mma_wait(&acc, true);
            release_previous(shared, EMPTY_AT, state, STAGES, true);
            subtract_zero_point_of_b(&sources.loader, &of_a, &acc);
            epilogue_tile(&args.epilogue, &tensors, &tile, &addends, &acc, shared.bytes + STAGING_AT);
        }
    }
#endif
}
