// For kernels that iterate over dst and their inputs, element by element. Broadcasting is a stride of 0.
#pragma once

#include "args/elementwise.h"
#include "vector.h"

#define VECTORS_PER_ITEM (CPU_VARIANT ? CPU_VECTORS_PER_ITEM : 1)

/// Its `count` is of all the elements that this work-item takes.
INLINE Chunk first_chunk(const IterSpace* space) {
    Chunk chunk = chunk_at(space, get_global_id(0), VECTORS_PER_ITEM * VEC);
    chunk.count = get_global_id(0) < space->count ? min(chunk.count, VECTORS_PER_ITEM * VEC) : 0;
    return chunk;
}

INLINE Chunk next_chunk(const IterSpace* space, Chunk chunk) {
    const LaneStride* steps = space->steps;
    const Chunk next = {chunk.at + VEC * (uint4)(steps[0].stride, steps[1].stride, steps[2].stride, steps[3].stride),
                        VECTORS_PER_ITEM > 1 ? chunk.count - VEC : 0};
    return next;
}

#define EACH_CHUNK(chunk, space)                                                                                       \
    for (Chunk chunk = first_chunk(&(space)); chunk.count > 0; chunk = next_chunk(&(space), chunk))

/// `load_strided`, with a single load where the lanes repeat one element.
INLINE vec load_broadcast(int type, SrcPtr tensor, uint at, LaneStride lanes, int count) {
    return lanes.stride == 0 ? (vec)load(type, tensor, at) : load_strided(type, tensor, at, lanes, count);
}

/// A chunk of the input that is at `index` in the IterSpace, counting from 1.
#define READ(type, name, index, space, chunk)                                                                          \
    load_broadcast(type, TENSOR(name), (chunk).at.s##index, (space).steps[index], (chunk).count)
#define WRITE(type, name, space, chunk, value)                                                                         \
    store_strided(type, TENSOR(name), (chunk).at.s0, (space).steps[0], (chunk).count, value)
