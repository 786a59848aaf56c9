// From the accumulators of tensor cores to dst.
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

#if STAGE_IS_INTERLEAVED && VEC == 8

// A work-item has such vectors already, in two rows. Shorter ones would be stored half a sector at a time.
#define STAGING_BYTES 0
#define ROW_STEP 8
#define OWN_COLUMNS (OWN_VECTORS / 2)
#define COLUMN_STEP INTERLEAVED_GROUP

INLINE uint own_column(void) { return get_local_id(0) % 4 * 8; }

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
#define COLUMN_STEP 0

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

INLINE uint own_column(void) { return get_local_id(0) % SUBTILE_VECTORS * VEC; }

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
        vectors[i] = load_staged(staging, own_row() + i * ROW_STEP, own_column());
    }
    bar_warp_sync();
}

#endif

// Two warpgroups that also copy have no registers to spare for it.
#define ADDS_C_FIRST (STAGE_IS_INTERLEAVED && VEC >= 4 && !HAS_GATE && (IS_SPECIALIZED || GROUP_SIZE == 128))
#include "gemm/tensor/store_vectors.h"

/// To the accumulators where they are. With no store in between, all its loads overlap.
INLINE void add_c_first(const EpilogueArgs* args, const EpilogueTensors* tensors, const Tile* tile, Accumulators* acc) {
    EACH_ACC (fragment, group, INTERLEAVED_GROUP / 2) {
        EACH (i, 16 / VEC) {
            const int first = group + i / 2 * 2 * VEC + i % 2 * 2;
            scalar_t* const own = &acc->fragments[fragment][first];
            const uint row = tile->row + warp_line(A) + fragment * M_FRAGMENT_STRIDE + acc_coord(first).x;
            const uint column = tile->column + warp_line(B) + INTERLEAVED(acc_coord(first).y);
            const Lanes sums = {add_c(args, *tensors, row, column, (scalar_t)args->alpha * neighbours(own))};
            EACH (lane, VEC) {
                own[NEIGHBOUR(lane)] = sums.lanes[lane];
            }
        }
    }
}

/// A small tile would wait for the bias and for c as long as it multiplies. Two work-items ask for each row.
INLINE void prefetch_addends(const EpilogueArgs* args, const EpilogueTensors* tensors, const Tile* tile) {
    const uint row = tile->row + get_local_id(0) / 2, column = tile->column + get_local_id(0) % 2 * (TILE_N / 2);
    if (TILE_M * TILE_N > 64 * 64 || lanes_inside(args, row, column) == 0)
        return;
    if (has_c(args))
        prefetch_line(address_of(C_TYPE, tensors->c, tensors->c_at + result_offset(args->c, row, column)));
    if (args->bias.present && row == tile->row)
        prefetch_line(address_of(BIAS_TYPE, tensors->bias, result_offset(args->bias, tensors->batch, column)));
}

/// The 16 x SUBTILE_N results from `row` and `column` on.
INLINE void epilogue_subtile(const EpilogueArgs* args, EpilogueTensors* tensors, uint row, uint column,
                             const scalar_t* acc, const vec* biases, local scalar_t* staging) {
    vec values[OWN_VECTORS], gates[OWN_VECTORS];
    take_vectors(acc, staging, values);
    if (HAS_GATE)
        take_vectors(acc + SUBTILE_N / 2, staging, gates);
    store_vectors(args, tensors, row + own_row(), column + own_column(), values, gates, biases);
}

/// Each subtile is taken from the front, and the rest move up. Unrolled, the moves vanish; rolled, which keeps a heavy
/// epilogue to one copy, they leave the accumulators in registers.
INLINE void epilogue_tile(const EpilogueArgs* args, EpilogueTensors* tensors, const Tile* tile, Accumulators* acc,
                          local uchar* staging_tiles) {
    scalar_t* const all = (scalar_t*)acc;
    vec biases[SUBTILES * OWN_COLUMNS]; // All at once, as a load is slow while other warps multiply.
    EACH (i, SUBTILES * OWN_COLUMNS) {
        biases[i] = 0;
    }
    if (args->bias.present)
        EACH (i, SUBTILES * OWN_COLUMNS) {
            const uint further = i / OWN_COLUMNS * SUBTILE_N + i % OWN_COLUMNS * COLUMN_STEP;
            biases[i] = load_bias(args, *tensors, tile->column + warp_line(B) + own_column() + further);
        }
    if (ADDS_C_FIRST && has_c(args))
        add_c_first(args, tensors, tile, acc);
#if HEAVY_EPILOGUE
    NO_UNROLL
#else
    UNROLL
#endif
    for (int first = 0; first < M_FRAGMENTS * WARP_N; first += SUBTILE_LINES) {
        epilogue_subtile(args, tensors, tile->row + warp_line(A) + first / WARP_N * M_FRAGMENT_STRIDE,
                         tile->column + warp_line(B) + first % WARP_N / (1 + HAS_GATE), all, biases,
                         (local scalar_t*)(staging_tiles + get_local_id(0) / 32 * STAGING_BYTES));
        UNROLL
        for (int i = SUBTILE_LINES / 2; i < M_FRAGMENTS * FRAGMENT_ACCS; ++i)
            all[i - SUBTILE_LINES / 2] = all[i];
        EACH (column, OWN_COLUMNS) {
            const vec used = biases[column];
            EACH (i, SUBTILES - 1) {
                biases[i * OWN_COLUMNS + column] = biases[(i + 1) * OWN_COLUMNS + column];
            }
            biases[(SUBTILES - 1) * OWN_COLUMNS + column] = used;
        }
    }
}
