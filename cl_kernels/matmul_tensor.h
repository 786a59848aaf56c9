// One step of a product on tensor cores: its operands in local memory, and the two ways to multiply them.
//
// A stage is TILE_M rows of A and then TILE_N of B, 128 bytes each. A row is one line's share of K. For a transposed
// operand it is 64 lines at one k instead, and 64 such rows make a block. The eight chunks of a row are shuffled by its
// number, so that eight rows of one chunk lie in different banks.
//
// With SPLIT, each 64 bytes of a line are the high parts of eight floats and then their low parts.
#pragma once

#include "matmul.h"

#if TWINS
#include "ptx_twins.h"
#else
#include "ptx.h"
#endif

#define ROW_BYTES 128
#define LINES (TILE_M + TILE_N)
#define STAGE_BYTES (LINES * ROW_BYTES)
#define TILE_K (4 * MMA_K)
#define CHUNK (MMA_K / 2)
#define ELEMENT_SIZE (32 / MMA_K)

// A warp has WARP_M x WARP_N results, in strips of 16 rows that are spread evenly over the tile.
#define STRIPS (WARP_M / 16)
#define STRIP_SPACING (TILE_M / STRIPS)
#define STRIP_SUMS (WARP_N / 2)

typedef struct {
    lane strips[STRIPS][STRIP_SUMS];
} Sums;

#define EACH_SUM(strip, i, step)                                                                                       \
    UNROLL                                                                                                             \
    for (int strip = 0; strip < STRIPS; ++strip)                                                                       \
        UNROLL                                                                                                         \
    for (int i = 0; i < STRIP_SUMS; i += step)

INLINE void clear(Sums* sums) {
    EACH_SUM (strip, i, 1) {
        sums->strips[strip][i] = 0;
    }
}

INLINE bool is_transposed(int operand) { return operand == A ? A_TRANSPOSED : B_TRANSPOSED; }

INLINE uint chunk_offset(int operand, uint row, uint chunk) {
    return ((operand == A ? 0 : TILE_M) + row) * ROW_BYTES + (chunk ^ row % 8) * 16;
}

/// The first line of an operand that this work-item's warp has.
INLINE uint warp_line(int operand) {
    const uint warp = get_local_id(0) / 32;
    return operand == A ? warp / (TILE_N / WARP_N) * 16 : warp % (TILE_N / WARP_N) * WARP_N;
}

/// The row and column of one of this work-item's sums.
INLINE uint2 place_in_strip(int i) {
    return (uint2)(i / 2 % 2 * 8 + get_local_id(0) % 32 / 4, i / 4 * 8 + get_local_id(0) % 4 * 2 + i % 2);
}

// A step multiplies pairs of slices, which are the quarters of its K. A split one leaves out low times low, and takes
// the small products first.
#define PAIRS (SPLIT ? 6 : 4)

INLINE uint slice_of(int operand, int pair) {
    return !SPLIT ? pair : pair < 4 ? pair ^ (operand == B) : (pair - 4) * 2;
}

#if WARPGROUPS

INLINE ulong describe(int operand, Shared shared, uint stage, uint line, int pair) {
    const uint swizzle_of_128 = 1, block = 64 * ROW_BYTES, eight_rows = 8 * ROW_BYTES;
    const uint first = (operand == A ? warp_line(A) / 64 * 64 : TILE_M) * ROW_BYTES;
    const uint start = (address_in(shared, first) & 0x3FFFF) / 16 + stage / 16;
    const uint slice = slice_of(operand, pair) * (is_transposed(operand) ? MMA_K * ROW_BYTES : 32);
    return upsample(swizzle_of_128 << 30 | eight_rows / 16,
                    start + (line * ROW_BYTES + slice) / 16 + (block / 16 << 16));
}

INLINE void multiply_pair(Shared shared, uint stage, int pair, Sums* sums, bool adds) {
    if (pair == 0)
        open_multiplies();
    UNROLL
    for (int strip = 0; strip < STRIPS; ++strip)
        start_warpgroup_multiply(shared, sums->strips[strip], describe(A, shared, stage, strip * STRIP_SPACING, pair),
                                 describe(B, shared, stage, 0, pair), adds);
    if (pair == PAIRS - 1)
        close_multiplies();
}

/// Waits for all steps' multiplies, or all but those of the latest.
INLINE void settle(Sums* sums, bool all) {
    await_multiplies(all);
    EACH_SUM (strip, i, 1) {
        pin(&sums->strips[strip][i]);
    }
}

#else

/// One slice of 16 lines.
INLINE uint4 load_fragment(int operand, Shared shared, uint stage, uint line, int pair) {
    const uint lane_index = get_local_id(0) % 32, slice = slice_of(operand, pair);
    const uint first = warp_line(operand) + line + lane_index / 8 % 2 * 8, later = lane_index / 16;
    const uint offset =
        is_transposed(operand)
            ? chunk_offset(operand, first / 64 * 64 + 16 * slice + 8 * later + lane_index % 8, first % 64 / 8)
            : chunk_offset(operand, first + lane_index % 8, 2 * slice + later);
    return load_matrices(shared, stage + offset, is_transposed(operand));
}

INLINE void multiply_pair(Shared shared, uint stage, int pair, Sums* sums, bool adds) {
    if (!adds)
        clear(sums);
    uint4 a[STRIPS];
    UNROLL
    for (int strip = 0; strip < STRIPS; ++strip)
        a[strip] = load_fragment(A, shared, stage, strip * STRIP_SPACING, pair);
    UNROLL
    for (int column = 0; column < WARP_N; column += 16) {
        const uint4 b = load_fragment(B, shared, stage, column, pair);
        UNROLL
        for (int i = 0; i < 2 * STRIPS; ++i)
            warp_multiply(shared, &sums->strips[i / 2][column / 2 + i % 2 * 4], a[i / 2], i % 2 == 0 ? b.xz : b.yw);
    }
}

INLINE void settle(Sums* sums, bool all) {}

#endif
