// A ring of stages in local memory, which producers fill and consumers empty. Each stage has an mbarrier that says when
// it is full, and one that says when it is empty.
#pragma once

#include "arch/mma.h"

/// A place in the ring. The phase changes with each lap.
typedef struct {
    uint stage, phase;
} PipelineState;

INLINE void advance(PipelineState* state, uint stages) {
    const bool wraps = state->stage == stages - 1;
    state->stage = wraps ? 0 : state->stage + 1;
    state->phase ^= wraps;
}

/// A consumer's warp is done with the stage before `state`, if that `exists`.
INLINE void release_previous(SharedMemory shared, uint empty_at, PipelineState state, uint stages, bool exists) {
    mbarrier_arrive(shared, empty_at + 8 * (state.stage == 0 ? stages - 1 : state.stage - 1),
                    exists & (get_local_id(0) % 32 == 0));
}
