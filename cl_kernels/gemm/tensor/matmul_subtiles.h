// How the accumulators of tensor cores become vectors of neighbouring results.
#pragma once

#include "gemm/tensor/matmul_tensor_load.h"

// A warp takes its accumulators a subtile at a time, as whole vectors.
#define SUBTILE_N (VEC == 8 && WARP_N % 64 == 0 ? 64 : 32)
// With HAS_GATE, each subtile of B is followed by that of the gate.
#define SUBTILE_LINES (SUBTILE_N * (1 + HAS_GATE))
#define SUBTILES (WARP_N / SUBTILE_LINES)
#define OWN_VECTORS (16 * SUBTILE_N / VEC / 32)

// Where B is interleaved, the accumulator that is so many columns on, among a work-item's eight.
#define NEIGHBOUR(columns) ((columns) / 2 * 4 + (columns) % 2)

INLINE vec neighbours(const scalar_t* first) {
    Lanes vector;
    EACH (lane, VEC) {
        vector.lanes[lane] = first[NEIGHBOUR(lane)];
    }
    return vector.whole;
}

// Whether results may need nothing more once they are rounded to 16 bits, as in most products of two activations.
#define STAGES_ROUNDED (!STAGE_IS_INTERLEAVED && VEC == 8 && MMA_K == 16 && !HAS_EPILOGUE)

#if STAGE_IS_INTERLEAVED && VEC == 8

// A work-item has such vectors already, in two rows. Shorter ones would be stored half a sector at a time.
#define STAGING_BYTES 0
#define ROW_STEP 8
#define OWN_COLUMNS (OWN_VECTORS / 2)

/// With DST_MISALIGNED, odd rows start halfway through a sector, and to store half of one is slow. So in those rows
/// the first of the four work-items takes each vector from the next group, and the last from the first.
INLINE bool rotates(void) { return DST_MISALIGNED && get_local_id(0) % 8 == 4; }

INLINE void rotate_groups(Accumulators* acc) {
    const Accumulators before = *acc;
    EACH_ACC (fragment, i, 1) {
        if (rotates())
            acc->fragments[fragment][i] = before.fragments[fragment][(i + 2 * VEC) % FRAGMENT_ACCS];
    }
}

INLINE uint own_column(uint subtile, int i) {
    const uint group = subtile * OWN_COLUMNS + i, next = group + 1 < WARP_N / INTERLEAVED_GROUP ? group + 1 : 0;
    return (rotates() ? next : group) * INTERLEAVED_GROUP + get_local_id(0) % 4 * 8;
}

INLINE uint own_row(void) { return get_local_id(0) % 32 / 4; }

INLINE void take_vectors(const scalar_t* acc, local scalar_t* staging, vec vectors[OWN_VECTORS]) {
    EACH (i, OWN_VECTORS) {
        vectors[i] = neighbours(acc + i % OWN_COLUMNS * 2 * VEC + i / OWN_COLUMNS * 2);
    }
}

#else

// They pass through a staging tile of the warp's own, so that neighbouring work-items store neighbouring vectors.
#define STAGING_BYTES (16 * SUBTILE_N * 4)
#define SUBTILE_VECTORS (SUBTILE_N / VEC)
#define ROW_STEP (32 / SUBTILE_VECTORS)
#define OWN_COLUMNS 1

typedef CONCAT(SCALAR, 2) ScalarPair;
typedef CONCAT(SCALAR, 4) ScalarQuad;

/// Quads are swizzled within their rows, so that the reads do not meet in a bank, and the writes as little as can be.
INLINE local scalar_t* staging_at(local scalar_t* staging, uint row, uint column) {
    return staging + row * SUBTILE_N + (column ^ (STAGE_IS_INTERLEAVED ? row % 2 * 4 : row % 4 * 8 ^ column / 32 * 4));
}

INLINE vec load_staged(local scalar_t* staging, uint row, uint column) {
#if VEC == 8
    return (vec)(*(local ScalarQuad*)staging_at(staging, row, column),
                 *(local ScalarQuad*)staging_at(staging, row, column + 4));
#else
    return *(local vec*)staging_at(staging, row, column);
#endif
}

INLINE void rotate_groups(Accumulators* acc) {}

INLINE uint own_column(uint subtile, int i) { return subtile * SUBTILE_N + get_local_id(0) % SUBTILE_VECTORS * VEC; }

INLINE uint own_row(void) { return get_local_id(0) % 32 / SUBTILE_VECTORS; }

INLINE void take_vectors(const scalar_t* acc, local scalar_t* staging, vec vectors[OWN_VECTORS]) {
    UNROLL
    for (int i = 0; i < SUBTILE_N / 2; i += 2) {
        const uint2 at = acc_coord(i);
        *(local ScalarPair*)staging_at(staging, at.x, STAGE_IS_INTERLEAVED ? INTERLEAVED(at.y) : at.y) =
            (ScalarPair)(acc[i], acc[i + 1]);
    }
    bar_warp_sync();
    EACH (i, OWN_VECTORS) {
        vectors[i] = load_staged(staging, own_row() + i * ROW_STEP, own_column(0, 0));
    }
    bar_warp_sync();
}

#if STAGES_ROUNDED
/// Vectors are swizzled within their rows, so that eight rows of one lie in different banks.
INLINE local uint4* rounded_at(local scalar_t* staging, uint row, uint column) {
    return (local uint4*)staging + row * SUBTILE_VECTORS + (column / VEC ^ row * SUBTILE_VECTORS / 8 % SUBTILE_VECTORS);
}

/// As `take_vectors`, but scaled and rounded first, which halves what passes through the staging tile.
INLINE void take_rounded(const scalar_t* acc, float alpha, local scalar_t* staging, uint4 vectors[OWN_VECTORS]) {
    UNROLL
    for (int i = 0; i < SUBTILE_N / 2; i += 2) {
        const uint2 at = acc_coord(i);
        ((local uint*)rounded_at(staging, at.x, at.y))[at.y % VEC / 2] =
            cvt_pack(alpha * acc[i] + 0.0f, alpha * acc[i + 1] + 0.0f); // As with a bias of 0, none is -0.
    }
    bar_warp_sync();
    EACH (i, OWN_VECTORS) {
        vectors[i] = *rounded_at(staging, own_row() + i * ROW_STEP, own_column(0, 0));
    }
    bar_warp_sync();
}
#endif

#endif
