// One step of a product on tensor cores: its operands in local memory, and the two ways to multiply them.
//
// A stage is TILE_M rows of A and then TILE_N of B, 128 bytes each. A row is one line's share of K. For a transposed
// operand it is 64 lines at one k instead, and 64 such rows make a block. The eight chunks of a row are swizzled by its
// number, so that eight rows of one chunk lie in different banks.
//
// With TF32X3, each 64 bytes of a line are the high parts of eight floats and then their low parts.
#pragma once

#include "gemm/matmul_split_k.h"

#include "arch/mma.h"

#define ROW_BYTES 128
#define LINES (TILE_M + TILE_N)
#define STAGE_BYTES (LINES * ROW_BYTES)
#define TILE_K (4 * MMA_K)
#define CHUNK (MMA_K / 2)
#define ELEMENT_SIZE (32 / MMA_K)

// Whether a stage has the lines of B in INTERLEAVED order. Staged weights keep theirs, and cp.async loads lines so.
#define STAGE_IS_INTERLEAVED (B_STAGE_K > 0 ? B_INTERLEAVED : !B_TRANSPOSED && !IS_SPECIALIZED)

// A warp has WARP_M x WARP_N results, in fragments of 16 rows that are spread evenly over the tile.
#define M_FRAGMENTS (WARP_M / 16)
#define M_FRAGMENT_STRIDE (TILE_M / M_FRAGMENTS)
#define TILE_THREADS (TILE_M / WARP_M * (TILE_N / WARP_N) * 32)
#define FRAGMENT_ACCS (WARP_N / 2)

typedef struct {
    scalar_t fragments[M_FRAGMENTS][FRAGMENT_ACCS];
} Accumulators;

#define EACH_ACC(fragment, i, step)                                                                                    \
    UNROLL                                                                                                             \
    for (int fragment = 0; fragment < M_FRAGMENTS; ++fragment)                                                         \
        UNROLL                                                                                                         \
    for (int i = 0; i < FRAGMENT_ACCS; i += step)

INLINE void clear(Accumulators* acc) {
    EACH_ACC (fragment, i, 1) {
        acc->fragments[fragment][i] = 0;
    }
}

INLINE bool is_transposed(int operand) { return operand == A ? A_TRANSPOSED : B_TRANSPOSED; }

INLINE uint chunk_offset(int operand, uint row, uint chunk) {
    return ((operand == A ? 0 : TILE_M) + row) * ROW_BYTES + (chunk ^ row % 8) * 16;
}

/// The first line of an operand that this work-item's warp has.
INLINE uint warp_line(int operand) {
    const uint warp = get_local_id(0) % TILE_THREADS / 32;
    return operand == A ? warp / (TILE_N / WARP_N) * 16 : warp % (TILE_N / WARP_N) * WARP_N;
}

/// The rows of A and B in a stage that one of this work-item's accumulators is of.
INLINE uint2 acc_coord(int i) {
    return (uint2)(i / 2 % 2 * 8 + get_local_id(0) % 32 / 4, i / 4 * 8 + get_local_id(0) % 4 * 2 + i % 2);
}

// A step multiplies pairs of k-blocks, which are the quarters of its K. 3xTF32 leaves out low times low, and takes
// the small products first.
#define MMA_ITERS (TF32X3 ? 6 : 4)

INLINE uint k_block_of(int operand, int iter) {
    return !TF32X3 ? iter : iter < 4 ? iter ^ (operand == B) : (iter - 4) * 2;
}

#if USE_WGMMA

INLINE ulong make_smem_desc(int operand, SharedMemory shared, uint stage, uint line, int iter) {
    const uint swizzle_of_128 = 1, block = 64 * ROW_BYTES, eight_rows = 8 * ROW_BYTES;
    const uint first = (operand == A ? warp_line(A) / 64 * 64 : TILE_M) * ROW_BYTES;
    const uint start = (smem_address(shared, first) & 0x3FFFF) / 16 + stage / 16;
    const uint k_block = k_block_of(operand, iter) * (is_transposed(operand) ? MMA_K * ROW_BYTES : 32);
    return upsample(swizzle_of_128 << 30 | eight_rows / 16,
                    start + (line * ROW_BYTES + k_block) / 16 + (block / 16 << 16));
}

INLINE void wgmma_fragments(SharedMemory shared, uint stage, int iter, Accumulators* acc, bool accumulate) {
    UNROLL
    for (int fragment = 0; fragment < M_FRAGMENTS; ++fragment)
        wgmma_mma_async(shared, acc->fragments[fragment],
                        make_smem_desc(A, shared, stage, fragment * M_FRAGMENT_STRIDE, iter),
                        make_smem_desc(B, shared, stage, 0, iter), accumulate);
}

INLINE void mma_step(SharedMemory shared, uint stage, int iter, Accumulators* acc, bool accumulate) {
    if (iter == 0)
        wgmma_fence();
    wgmma_fragments(shared, stage, iter, acc, accumulate);
    if (iter == MMA_ITERS - 1)
        wgmma_commit_group();
}

/// Waits for all steps' multiplies, or all but those of the latest.
INLINE void mma_wait(Accumulators* acc, bool all) {
    wgmma_wait_group(all);
    EACH_ACC (fragment, i, 1) {
        fence_operand(&acc->fragments[fragment][i]);
    }
}

#else

/// One k-block of 16 lines.
INLINE uint4 load_fragment(int operand, SharedMemory shared, uint stage, uint line, int iter) {
    const uint lane_index = get_local_id(0) % 32, k_block = k_block_of(operand, iter);
    const uint first = warp_line(operand) + line + lane_index / 8 % 2 * 8, later = lane_index / 16;
    const uint offset =
        is_transposed(operand)
            ? chunk_offset(operand, first / 64 * 64 + 16 * k_block + 8 * later + lane_index % 8, first % 64 / 8)
            : chunk_offset(operand, first + lane_index % 8, 2 * k_block + later);
    return ldmatrix_x4(shared, stage + offset, is_transposed(operand));
}

INLINE void mma_step(SharedMemory shared, uint stage, int iter, Accumulators* acc, bool accumulate) {
    if (!accumulate)
        clear(acc);
    uint4 a[M_FRAGMENTS];
    UNROLL
    for (int fragment = 0; fragment < M_FRAGMENTS; ++fragment)
        a[fragment] = load_fragment(A, shared, stage, fragment * M_FRAGMENT_STRIDE, iter);
    UNROLL
    for (int column = 0; column < WARP_N; column += 16) {
        const uint4 b = load_fragment(B, shared, stage, column, iter);
        UNROLL
        for (int i = 0; i < 2 * M_FRAGMENTS; ++i)
            mma_sync(shared, &acc->fragments[i / 2][column / 2 + i % 2 * 4], a[i / 2], i % 2 == 0 ? b.xz : b.yw);
    }
}

INLINE void mma_wait(Accumulators* acc, bool all) {}

#endif
