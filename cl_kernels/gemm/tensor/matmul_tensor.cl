// The product on tensor cores. Copies run several steps ahead of the multiplies, round a ring of STAGES stages, with
// one barrier a step. A persistent work-group starts each tile's copies before it stores the last tile.
#include "gemm/matmul_consumer.h"
#include "gemm/tensor/matmul_tensor_epilogue.h"
#include "gemm/tensor/matmul_zero_points.h"

// With MMA_IN_FLIGHT, a step's multiplies are still reading their stage when the next step begins.
#define PREFETCH_DEPTH (STAGES - 1 - MMA_IN_FLIGHT)
// The epilogue's staging tiles lie in the stages that those first copies leave free.
#define EPILOGUE_AT (PREFETCH_DEPTH * STAGE_BYTES)
#define EPILOGUE_END (EPILOGUE_AT + GROUP_SIZE / 32 * STAGING_BYTES)
#define MBARRIERS_AT (STAGES * STAGE_BYTES > EPILOGUE_END ? STAGES * STAGE_BYTES : EPILOGUE_END)
#define ARRIVALS_AT (MBARRIERS_AT + 8 * STAGES)

/// How far a work-group has come with a tile.
typedef struct {
    uint k;
    uint read_stage, write_stage;
    Accumulators acc, latest;
    SumsOfA of_a;
    SumsOfB of_b;
} MainloopState;

/// Copies of B alone are committed with the first of A.
INLINE void prologue(const Loader* loader, int operands) {
    NO_UNROLL
    for (uint step = 0; step < PREFETCH_DEPTH; ++step) {
        const uint k = loader->tile.k_begin + step * TILE_K;
        if (k < loader->tile.k_end) {
            if (operands != ONLY_A)
                load_stage_bulk(loader, k, step);
            load_stage(loader, operands, k, step, 0, 1);
        }
        if (operands != ONLY_B)
            cp_async_commit_group();
    }
}

INLINE uint next_stage(uint stage) { return stage == STAGES - 1 ? 0 : stage + 1; }

INLINE void sync_group(void) {
    if (USE_WGMMA)
        fence_proxy_async();
    barrier(CLK_LOCAL_MEM_FENCE);
}

/// `parities` has a bit for the mbarrier of each stage.
INLINE void mainloop_step(const Loader* loader, MainloopState* state, uint* parities, bool loads) {
    cp_async_wait_group(PREFETCH_DEPTH - 1);
    sync_group();
    if (B_BULK_COPY)
        mbarrier_wait(loader->shared, loader->mbarriers + 8 * state->read_stage, *parities >> state->read_stage & 1);
    *parities ^= 1 << state->read_stage;

    // Tensor cores round their sums toward zero, so 3xTF32 keeps its chains of them short.
    Accumulators* const acc = TF32X3 ? &state->latest : &state->acc;
    // They also queue little work, so the copies are issued in the first gaps.
    UNROLL
    for (int iter = 0; iter < MMA_ITERS; ++iter) {
        mma_step(loader->shared, state->read_stage * STAGE_BYTES, iter, acc, !TF32X3 || iter > 0);
        if (loads && !PADS_WITH_ZERO_POINT)
            load_stage(loader, A_AND_B, state->k + PREFETCH_DEPTH * TILE_K, state->write_stage, iter,
                       B_BULK_COPY ? 1 : 2);
    }
    if (loads)
        load_stage_bulk(loader, state->k + PREFETCH_DEPTH * TILE_K, state->write_stage);
    if (loads && PADS_WITH_ZERO_POINT) // It branches, which must not happen within a group of multiplies.
        load_stage(loader, A_AND_B, state->k + PREFETCH_DEPTH * TILE_K, state->write_stage, 0, 1);
    cp_async_commit_group();
    sum_a(loader->shared, state->read_stage * STAGE_BYTES, &state->of_a);
    sum_b(loader->shared, state->read_stage * STAGE_BYTES, &state->of_b);
    mma_wait(acc, !MMA_IN_FLIGHT);
    if (TF32X3)
        EACH_ACC (fragment, i, 1) {
            state->acc.fragments[fragment][i] += state->latest.fragments[fragment][i];
        }

    state->k += TILE_K;
    state->read_stage = next_stage(state->read_stage);
    state->write_stage = next_stage(state->write_stage);
}

KERNEL void matmul_tensor(CONSUMER_PARAMETERS) {
    DECLARE_SHARED(shared, ARRIVALS_AT + 4);
    RUN_PRODUCER(shared.bytes);
    if (B_BULK_COPY && get_local_id(0) == 0) {
        for (uint stage = 0; stage < STAGES; ++stage)
            mbarrier_init(shared, MBARRIERS_AT + 8 * stage, 1);
        fence_proxy_async();
    }
    uint parities = 0, index = get_group_id(0) - PRODUCER_GROUPS;
    Loader loader = {
        &args, tile_at(&args, index, true), opaque_pointer(TENSOR(a)), opaque_pointer(TENSOR(b)), shared, MBARRIERS_AT};
    griddepcontrol_wait();
#ifdef HAS_PRODUCER
    prologue(&loader, ONLY_B);
    AWAIT_PRODUCER();
    prologue(&loader, ONLY_A);
#else
    prologue(&loader, A_AND_B);
#endif
    const EpilogueTensors of_first_tile = EPILOGUE_TENSORS(loader.tile.batch, loader.tile.at);
    prefetch_addends(&args.epilogue, &of_first_tile, &loader.tile);

    NO_UNROLL
    while (index < args.tiles) {
        const Tile tile = loader.tile;
        MainloopState state = {.k = tile.k_begin, .read_stage = 0, .write_stage = PREFETCH_DEPTH};
        start_sums(&args.epilogue, TENSOR(c), &tile, &state.acc);
        NO_UNROLL
        while (state.k + PREFETCH_DEPTH * TILE_K < tile.k_end)
            mainloop_step(&loader, &state, &parities, true);
        NO_UNROLL
        while (state.k < tile.k_end)
            mainloop_step(&loader, &state, &parities, false);
        if (MMA_IN_FLIGHT)
            mma_wait(&state.acc, true);
        barrier(CLK_LOCAL_MEM_FENCE);
        subtract_zero_point_of_b(&loader, &state.of_a, &state.acc);
        if (SUMS_B) {
            subtract_zero_point_of_a(&loader, state.of_b, tile.k_end - tile.k_begin, &state.acc);
            sync_group();
        }

        index += get_num_groups(0) - PRODUCER_GROUPS;
        if (index < args.tiles) {
            loader.tile = tile_at(&args, index, true);
            prologue(&loader, A_AND_B);
        }
        EpilogueTensors tensors = EPILOGUE_TENSORS(tile.batch, tile.at);
        if (SUM_SPLITS(&tile, &state.acc, M_FRAGMENTS * FRAGMENT_ACCS, (local uint*)(shared.bytes + ARRIVALS_AT))) {
            Addends addends;
            load_addends(&args.epilogue, &tensors, &tile, &addends);
            epilogue_tile(&args.epilogue, &tensors, &tile, &addends, &state.acc, shared.bytes + EPILOGUE_AT);
        }
    }
}
