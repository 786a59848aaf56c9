// What the primitives of ptx.h do, in portable OpenCL C, so that a CPU can check the indexing of the kernels that use
// them. They are slow, and finish before they return. A warp is 32 work-items in a row, and a warpgroup is four warps.
#pragma once

#include "vector.h"

// Only bytes may be of two types.
#define MMA_B_TYPE (MMA_K == 32 ? B_TYPE : A_TYPE)

/// What a work-item shows the rest of its warp.
typedef struct {
    uint words[6];
} LaneRegisters;

/// Local memory, reached by byte offsets.
typedef struct {
    local uchar* bytes;
    local LaneRegisters* registers;
} SharedMemory;

#define DECLARE_SHARED(name, size)                                                                                     \
    local uint4 name##_chunks[((size) + 15) / 16] __attribute__((aligned(32)));                                        \
    local LaneRegisters name##_registers[GROUP_SIZE];                                                                  \
    const SharedMemory name = {(local uchar*)name##_chunks, name##_registers}

INLINE uint smem_address(SharedMemory shared, uint offset) { return offset; }

/// Keeps the compiler from taking a sum of addresses apart, or working it out anew at each use.
INLINE SrcPtr opaque_pointer(SrcPtr pointer) { return pointer; }

/// 16 bytes, or zeros in their place. `cache_l1` is for what will be read again.
INLINE void cp_async(SharedMemory to, uint offset, SrcPtr from, bool in_bounds, bool cache_l1) {
    *(local uint4*)(to.bytes + offset) = in_bounds ? *(global const uint4*)from : (uint4)0;
}

/// 16 bytes, or an ordinary store of `fill` to each.
INLINE void cp_async_or_fill(SharedMemory to, uint offset, SrcPtr from, bool in_bounds, uchar fill) {
    *(local uint4*)(to.bytes + offset) = in_bounds ? *(global const uint4*)from : (uint4)(fill * 0x01010101U);
}

/// The copies started since the last call become a group.
INLINE void cp_async_commit_group(void) {}

/// Waits for all of this work-item's groups but the latest few.
INLINE void cp_async_wait_group(int pending) {}

/// True in one work-item of the warp.
INLINE bool elect_sync(void) { return get_local_id(0) % 32 == 0; }

/// An mbarrier is eight bytes. Here they hold the arrivals so far, and those that complete a phase.
INLINE local uint* mbarrier_at(SharedMemory shared, uint mbarrier) { return (local uint*)(shared.bytes + mbarrier); }

INLINE void mbarrier_init(SharedMemory shared, uint mbarrier, uint arrivals) {
    vstore2((uint2)(0, arrivals), 0, mbarrier_at(shared, mbarrier));
}

INLINE void mbarrier_arrive(SharedMemory shared, uint mbarrier, bool arrives) {
    if (arrives)
        atomic_inc(mbarrier_at(shared, mbarrier));
}

/// Arrives once the copies that this work-item has started by `cp_async` are done.
INLINE void cp_async_mbarrier_arrive_noinc(SharedMemory shared, uint mbarrier) {
    mbarrier_arrive(shared, mbarrier, true);
}

/// With the `arrive.expect_tx` that announces its bytes to the mbarrier.
INLINE void cp_async_bulk(SharedMemory to, uint offset, SrcPtr from, uint size, uint mbarrier) {
    for (uint i = 0; i < size; i += 16)
        cp_async(to, offset + i, from + i, true, false);
    mbarrier_arrive(to, mbarrier, true);
}

/// A whole warp drafts it in the 128 bytes `at`, and leaves it at its address.
INLINE void write_tensor_map(SharedMemory shared, uint at, const TensorMap* map) {}

/// A box of the matrix `from.z`, with its chunks swizzled and zeros past the edges. It announces its bytes likewise.
INLINE void cp_async_bulk_tensor(SharedMemory to, uint offset, const TensorMap* map, uint3 from, uint mbarrier) {
    const SrcPtr matrix = map->matrix + (ulong)from.z * MAP_ALIGNMENT;
    for (uint i = 0; i < map->rows * 8; ++i) {
        const uint2 at = from.xy + (uint2)(i % 8 * 16, i / 8);
        cp_async(to, offset + (i ^ i / 8 % 8) * 16, matrix + at.y * map->pitch + at.x, all(at < map->size), false);
    }
    mbarrier_arrive(to, mbarrier, true);
}

/// Waits for the end of an even phase, or an odd one. A wait that would never end spoils the first stage instead, and
/// so does one that finds too many arrivals.
INLINE void mbarrier_wait(SharedMemory shared, uint mbarrier, uint parity) {
    const uint2 arrivals = vload2(0, mbarrier_at(shared, mbarrier));
    if (arrivals.x % (2 * arrivals.y) != (parity ^ 1) * arrivals.y)
        *(local uint*)shared.bytes = ~0U;
}

/// A barrier for one warp.
INLINE void bar_warp_sync(void) { barrier(CLK_LOCAL_MEM_FENCE); }

/// The registers of this work-item's warp.
INLINE local const LaneRegisters* warp_all_gather(SharedMemory shared, LaneRegisters own) {
    bar_warp_sync();
    shared.registers[get_local_id(0)] = own;
    bar_warp_sync();
    return shared.registers + get_local_id(0) / 32 * 32;
}

/// The value of the lane whose number differs from this one's in those bits.
INLINE float shfl_sync_bfly(SharedMemory shared, float value, uint lane_mask) {
    const LaneRegisters own = {{as_uint(value)}};
    return as_float(warp_all_gather(shared, own)[get_local_id(0) % 32 ^ lane_mask].words[0]);
}

/// The value of that lane. With one that is constant, the assembler knows the result to be the same in the whole warp.
INLINE uint shfl_sync_idx(SharedMemory shared, uint value, uint lane) {
    const LaneRegisters own = {{value}};
    return warp_all_gather(shared, own)[lane].words[0];
}

/// Each of the four low nibbles of `selectors` picks one of the eight bytes.
INLINE uint prmt(uint low, uint high, uint selectors) {
    uint picked = 0;
    for (uint i = 0; i < 4; ++i)
        picked |= (uint)(uchar)(upsample(high, low) >> 8 * (selectors >> 4 * i & 7)) << 8 * i;
    return picked;
}

/// One half of a pair, in both places. It takes no instruction of its own.
INLINE uint mov_twice(uint pair, int which) { return (pair >> 16 * which & 0xFFFF) * 0x10001; }

/// Two elements of A's type, which has 16 bits.
INLINE uint cvt_pack(float first, float second) {
    ushort2 pair = (ushort2)(to_bf16(first), to_bf16(second));
    if (A_TYPE == f16)
        vstore_half2((float2)(first, second), 0, (half*)&pair);
    return as_uint(pair);
}

/// Four matrices of 8 x 8 halfwords, whose 32 rows are at the offsets that the warp's lanes give. Lane i gets, of each,
/// the pair i % 4 of its row, or its column, i / 4.
INLINE uint4 ldmatrix_x4(SharedMemory from, uint offset, bool transposed) {
    const LaneRegisters own = {{offset}};
    local const LaneRegisters* const rows = warp_all_gather(from, own);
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
INLINE scalar_t decode_element(int type, uint word, uint byte) {
    const ushort bits = word >> 8 * byte;
    switch (type) {
    case f32: return as_float(word & ~0x1FFFU);
    case f16: return vload_half(0, (const half*)&bits);
    case bf16: return as_float((uint)bits << 16);
    case u8: return (uchar)bits;
    default: return (char)bits;
    }
}

/// On pairs of A's type.
INLINE uint fma_rn_x2(uint a, uint b, uint c) {
    return cvt_pack(fma((float)decode_element(A_TYPE, a, 0), (float)decode_element(A_TYPE, b, 0),
                        (float)decode_element(A_TYPE, c, 0)),
                    fma((float)decode_element(A_TYPE, a, 2), (float)decode_element(A_TYPE, b, 2),
                        (float)decode_element(A_TYPE, c, 2)));
}

INLINE uint lop3_and_or(uint bits, uint mask, uint others) { return bits & mask | others; }

/// 16 bytes that nothing writes during the launch and that are read only once; or else zeros.
INLINE uint4 ld_nc_no_allocate(SrcPtr from, bool in_bounds) {
    return in_bounds ? *(global const uint4*)from : (uint4)0;
}

/// 16 bytes that take no line of the first-level cache.
INLINE void st_no_allocate(DstPtr to, uint4 value) { *(global uint4*)to = value; }

/// 16 bytes that the cache may drop before others.
INLINE uint4 ld_evict_first(SrcPtr from) { return *(global const uint4*)from; }

/// A work-item's accumulator `i` is of this row and column of the 16 rows that its warp has.
INLINE uint2 emulated_acc_coord(uint i) {
    return (uint2)(get_local_id(0) % 32 / 4 + i / 2 % 2 * 8, i / 4 * 8 + get_local_id(0) % 4 * 2 + i % 2);
}

/// Adds the product of 16 lines of A and 8 of B, of 32 bytes each. Each line is spread over four lanes, 16 bytes at a
/// time: `a` has the first 16 of lines 0 to 7, then those of lines 8 to 15, then the last 16 likewise.
INLINE void mma_sync(SharedMemory shared, scalar_t* acc, uint4 a, uint2 b) {
    const LaneRegisters own = {{a.x, a.y, a.z, a.w, b.x, b.y}};
    local const LaneRegisters* const registers = warp_all_gather(shared, own);
    for (uint i = 0; i < 4; ++i) {
        const uint2 coord = emulated_acc_coord(i);
        for (uint byte = 0; byte < 32; byte += 32 / MMA_K) {
            const uint holder = byte / 4 % 4, later = byte / 16;
            acc[i] +=
                decode_element(A_TYPE, registers[coord.x % 8 * 4 + holder].words[2 * later + coord.x / 8], byte % 4) *
                decode_element(MMA_B_TYPE, registers[coord.y * 4 + holder].words[4 + later], byte % 4);
        }
    }
}

/// An element of the matrix that a descriptor stands for, in the layout with a swizzle of 128 bytes.
INLINE scalar_t load_from_desc(SharedMemory shared, int type, ulong descriptor, bool transposed, uint line, uint k) {
    const uint start = (descriptor & 0x3FFF) << 4, leading = (descriptor >> 16 & 0x3FFF) << 4;
    const uint stride = (descriptor >> 32 & 0x3FFF) << 4, size = 32 / MMA_K;
    uint at = start + (transposed ? line / 64 * leading + line % 64 * size + k / 8 * stride + k % 8 * 128
                                  : line / 8 * stride + line % 8 * 128 + k * size);
    at ^= at >> 3 & 0x70;
    return decode_element(type, ((local const uint*)shared.bytes)[at / 4], at % 4);
}

/// The product of 64 lines of A, 16 to each warp, and TILE_N lines of B, of 32 bytes each.
INLINE void wgmma_mma_async(SharedMemory shared, scalar_t* acc, ulong a, ulong b, bool accumulate) {
    scalar_t rows[2][MMA_K];
    for (uint i = 0; i < 2 * MMA_K; ++i)
        rows[i % 2][i / 2] = load_from_desc(shared, A_TYPE, a, A_TRANSPOSED,
                                            get_local_id(0) % 128 / 32 * 16 + emulated_acc_coord(i % 2 * 2).x, i / 2);
    for (uint i = 0; i < TILE_N / 2; ++i) {
        scalar_t sum = accumulate ? acc[i] : 0;
        for (uint k = 0; k < MMA_K; ++k)
            sum += rows[i / 2 % 2][k] * load_from_desc(shared, MMA_B_TYPE, b, B_TRANSPOSED, emulated_acc_coord(i).y, k);
        acc[i] = sum;
    }
}

#ifdef WGMMA_RS_N
/// Adds the same with A in registers, as `mma_sync` takes it, and WGMMA_RS_N lines of B.
INLINE void wgmma_mma_async_rs(SharedMemory shared, scalar_t* acc, uint4 a, ulong b) {
    const LaneRegisters own = {{a.x, a.y, a.z, a.w}};
    local const LaneRegisters* const registers = warp_all_gather(shared, own);
    for (uint i = 0; i < WGMMA_RS_N / 2; ++i) {
        const uint2 coord = emulated_acc_coord(i);
        for (uint k = 0; k < 16; ++k)
            acc[i] += decode_element(A_TYPE, registers[coord.x % 8 * 4 + k % 8 / 2].words[k / 8 * 2 + coord.x / 8],
                                     k % 2 * 2) *
                      load_from_desc(shared, A_TYPE, b, WGMMA_RS_TRANSPOSED, coord.y, k);
    }
}
#endif

/// Comes between a work-item's own use of local memory and the barrier after which warpgroups or bulk copies use it.
INLINE void fence_proxy_async(void) {}

/// These two go round a group of multiplies. Until it has been awaited, nothing else may touch its accumulators.
INLINE void wgmma_fence(void) {}
INLINE void wgmma_commit_group(void) {}

/// Waits for all groups, or all but the latest.
INLINE void wgmma_wait_group(bool all) {}

/// Keeps the compiler from reading an accumulator before this point.
INLINE void fence_operand(scalar_t* sum) {}

/// Makes the compiler work a factor out before this point.
INLINE uint4 fence_fragment(uint4 fragment) { return fragment; }

INLINE int dp4a_sum(int type, uint bytes, int sum) {
    for (uint byte = 0; byte < 4; ++byte)
        sum += decode_element(type, bytes, byte);
    return sum;
}
