// What the primitives of ptx.h do, in portable OpenCL C, so that a CPU can check the indexing of the kernels that use
// them. They are slow, and finish before they return. A warp is 32 work-items in a row, and a warpgroup is four warps.
#pragma once

#include "vector.h"

/// What a work-item shows the rest of its warp.
typedef struct {
    uint words[6];
} Card;

/// Local memory, reached by byte offsets.
typedef struct {
    local uchar* bytes;
    local Card* cards;
} Shared;

#define DECLARE_SHARED(name, size)                                                                                     \
    local uint4 name##_chunks[((size) + 15) / 16] __attribute__((aligned(32)));                                        \
    local Card name##_cards[GROUP_SIZE];                                                                               \
    const Shared name = {(local uchar*)name##_chunks, name##_cards}

INLINE uint address_in(Shared shared, uint offset) { return offset; }

/// Keeps the compiler from taking a sum of addresses apart again.
INLINE Source pinned(Source pointer) { return pointer; }

/// 16 bytes, or zeros in their place. What comes again is worth a place in the nearest cache.
INLINE void start_copy(Shared to, uint offset, Source from, bool exists, bool comes_again) {
    *(local uint4*)(to.bytes + offset) = exists ? *(global const uint4*)from : (uint4)0;
}

/// 16 bytes, or an ordinary store of `fill` to each.
INLINE void start_copy_or_fill(Shared to, uint offset, Source from, bool exists, uchar fill) {
    *(local uint4*)(to.bytes + offset) = exists ? *(global const uint4*)from : (uint4)(fill * 0x01010101U);
}

/// The copies started since the last call become a batch.
INLINE void close_copies(void) {}

/// Waits for all of this work-item's batches but the latest few.
INLINE void await_copies(int pending) {}

/// A signal is eight bytes that count the bulk copies that have ended.
INLINE void init_signal(Shared shared, uint signal) { *(local uint*)(shared.bytes + signal) = 0; }

INLINE void start_bulk_copy(Shared to, uint offset, Source from, uint size, uint signal) {
    for (uint i = 0; i < size; i += 16)
        start_copy(to, offset + i, from + i, true, false);
    ++*(local uint*)(to.bytes + signal);
}

/// Waits for the copy that found the count even, or odd. A wait that would never end spoils the first stage instead.
INLINE void await_signal(Shared shared, uint signal, uint parity) {
    if (*(local uint*)(shared.bytes + signal) % 2 == parity)
        *(local uint*)shared.bytes = ~0U;
}

/// A barrier for one warp.
INLINE void join_warp(void) { barrier(CLK_LOCAL_MEM_FENCE); }

/// The cards of this work-item's warp.
INLINE local const Card* exchange(Shared shared, Card own) {
    join_warp();
    shared.cards[get_local_id(0)] = own;
    join_warp();
    return shared.cards + get_local_id(0) / 32 * 32;
}

/// Four matrices of 8 x 8 halfwords, whose 32 rows are at the offsets that the warp's lanes give. Lane i gets, of each,
/// the pair i % 4 of its row, or its column, i / 4.
INLINE uint4 load_matrices(Shared from, uint offset, bool transposed) {
    const Card own = {{offset}};
    local const Card* const rows = exchange(from, own);
    const uint line = get_local_id(0) % 32 / 4, pair = get_local_id(0) % 4;
    ushort halves[8];
    for (uint i = 0; i < 8; ++i) {
        const uint along = 2 * pair + i % 2;
        const uint row = rows[i / 2 * 8 + (transposed ? along : line)].words[0];
        halves[i] = ((local const ushort*)(from.bytes + row))[transposed ? line : along];
    }
    return as_uint4(vload8(0, halves));
}

/// The element that starts `byte` bytes into a word, as a tensor core reads it: an f32 loses its last 13 bits.
INLINE lane factor_in(int type, uint word, uint byte) {
    const ushort bits = word >> 8 * byte;
    switch (type) {
    case f32: return as_float(word & ~0x1FFFU);
    case f16: return vload_half(0, (const half*)&bits);
    case bf16: return as_float((uint)bits << 16);
    case u8: return (uchar)bits;
    default: return (char)bits;
    }
}

/// A work-item's sum `i` is of this row and column of the 16 rows that its warp has.
INLINE uint2 twin_place(uint i) {
    return (uint2)(get_local_id(0) % 32 / 4 + i / 2 % 2 * 8, i / 4 * 8 + get_local_id(0) % 4 * 2 + i % 2);
}

/// Adds the product of 16 lines of A and 8 of B, of 32 bytes each. Each line is spread over four lanes, 16 bytes at a
/// time: `a` has the first 16 of lines 0 to 7, then those of lines 8 to 15, then the last 16 likewise.
INLINE void warp_multiply(Shared shared, lane* sums, uint4 a, uint2 b) {
    const Card own = {{a.x, a.y, a.z, a.w, b.x, b.y}};
    local const Card* const cards = exchange(shared, own);
    for (uint i = 0; i < 4; ++i) {
        const uint2 place = twin_place(i);
        for (uint byte = 0; byte < 32; byte += 32 / MMA_K) {
            const uint holder = byte / 4 % 4, later = byte / 16;
            sums[i] += factor_in(A_TYPE, cards[place.x % 8 * 4 + holder].words[2 * later + place.x / 8], byte % 4) *
                       factor_in(B_TYPE, cards[place.y * 4 + holder].words[4 + later], byte % 4);
        }
    }
}

/// An element of the matrix that a descriptor stands for, in the layout with a swizzle of 128 bytes.
INLINE lane described(Shared shared, int type, ulong descriptor, bool transposed, uint line, uint k) {
    const uint start = (descriptor & 0x3FFF) << 4, leading = (descriptor >> 16 & 0x3FFF) << 4;
    const uint stride = (descriptor >> 32 & 0x3FFF) << 4, size = 32 / MMA_K;
    uint at = start + (transposed ? line / 64 * leading + line % 64 * size + k / 8 * stride + k % 8 * 128
                                  : line / 8 * stride + line % 8 * 128 + k * size);
    at ^= at >> 3 & 0x70;
    return factor_in(type, ((local const uint*)shared.bytes)[at / 4], at % 4);
}

/// The product of 64 lines of A, 16 to each warp, and TILE_N lines of B, of 32 bytes each.
INLINE void start_warpgroup_multiply(Shared shared, lane* sums, ulong a, ulong b, bool adds) {
    lane rows[2][MMA_K];
    for (uint i = 0; i < 2 * MMA_K; ++i)
        rows[i % 2][i / 2] = described(shared, A_TYPE, a, A_TRANSPOSED,
                                       get_local_id(0) % 128 / 32 * 16 + twin_place(i % 2 * 2).x, i / 2);
    for (uint i = 0; i < TILE_N / 2; ++i) {
        lane sum = adds ? sums[i] : 0;
        for (uint k = 0; k < MMA_K; ++k)
            sum += rows[i / 2 % 2][k] * described(shared, B_TYPE, b, B_TRANSPOSED, twin_place(i).y, k);
        sums[i] = sum;
    }
}

/// Comes between a work-item's own use of local memory and the barrier after which warpgroups or bulk copies use it.
INLINE void hand_over_memory(void) {}

/// These two go round a batch of multiplies. Until it has been awaited, nothing else may touch its sums.
INLINE void open_multiplies(void) {}
INLINE void close_multiplies(void) {}

/// Waits for all batches, or all but the latest.
INLINE void await_multiplies(bool all) {}

/// Keeps the compiler from reading a sum before this point.
INLINE void pin(lane* sum) {}

INLINE int sum_of_bytes(int type, uint bytes, int sum) {
    for (uint byte = 0; byte < 4; ++byte)
        sum += factor_in(type, bytes, byte);
    return sum;
}
