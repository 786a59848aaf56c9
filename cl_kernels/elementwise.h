// For kernels that sweep over dst and their inputs, element by element. Broadcasting is a stride of 0.
#pragma once

#include "args/elementwise.h"
#include "vector.h"

#define STRETCH (CPU_SHAPED ? CPU_STRETCH : 1)

/// Its `count` is of all the elements that this work-item takes.
INLINE Chunk first_chunk(const Sweep* sweep) {
    Chunk chunk = sweep_to(sweep, get_global_id(0), STRETCH * VEC);
    chunk.count = get_global_id(0) < sweep->count ? min(chunk.count, STRETCH * VEC) : 0;
    return chunk;
}

INLINE Chunk next_chunk(const Sweep* sweep, Chunk chunk) {
    const Step* steps = sweep->steps;
    const Chunk next = {chunk.at + VEC * (uint4)(steps[0].stride, steps[1].stride, steps[2].stride, steps[3].stride),
                        STRETCH > 1 ? chunk.count - VEC : 0};
    return next;
}

#define EACH_CHUNK(chunk, sweep)                                                                                       \
    for (Chunk chunk = first_chunk(&(sweep)); chunk.count > 0; chunk = next_chunk(&(sweep), chunk))

/// `gather`, with a single load where the lanes repeat one element.
INLINE vec spread(int type, Source tensor, uint at, Step step, int count) {
    return step.stride == 0 ? (vec)load(type, tensor, at) : gather(type, tensor, at, step, count);
}

/// A chunk of the input that is at `place` in the sweep, counting from 1.
#define READ(type, name, place, sweep, chunk)                                                                          \
    spread(type, TENSOR(name), (chunk).at.s##place, (sweep).steps[place], (chunk).count)
#define WRITE(type, name, sweep, chunk, value)                                                                         \
    scatter(type, TENSOR(name), (chunk).at.s0, (sweep).steps[0], (chunk).count, value)
