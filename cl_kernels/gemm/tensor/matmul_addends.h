// The bias and `c` of a tile on tensor cores, whose loads should be under way while it is multiplied.
#pragma once

#include "gemm/tensor/matmul_subtiles.h"

// Two warpgroups that also copy have no registers to spare for it.
#define ADDS_C_FIRST (STAGE_IS_INTERLEAVED && VEC >= 4 && !HAS_GATE && (IS_SPECIALIZED || GROUP_SIZE == 128))

#define BIAS_VECTORS (SUBTILES * OWN_COLUMNS)
#define FRAGMENT_VECTORS (FRAGMENT_ACCS / VEC)

/// The bits of a vector as memory has them, since to widen it is to wait for its load. Halves fill only the front.
typedef VECTOR_OF(uint) StoredVector;

typedef union {
    StoredVector stored;
    uint4 words;
    SHORTS narrow;
    vec wide;
} StoredViews;

typedef struct {
    StoredVector biases[BIAS_VECTORS], c[M_FRAGMENTS][FRAGMENT_VECTORS];
} Addends;

INLINE StoredVector load_addend(int type, SrcPtr tensor, uint at, int count, bool is_reused) {
    const SrcPtr first = address_of(type, tensor, count > 0 ? at : 0);
    StoredViews addend = {(StoredVector)0};
    if (!is_reused && VEC * element_size(type) == sizeof(uint4))
        addend.words = ld_evict_first(first);
    else if (element_size(type) == 2)
        addend.narrow = *(global const SHORTS*)first;
    else
        addend.wide = load_vec(type, first, 0);
    return addend.stored;
}

INLINE vec addend_value(int type, StoredVector stored) {
    const StoredViews addend = {stored};
    if (element_size(type) != 2)
        return addend.wide;
    SHORTS words = addend.narrow;
    opaque_words(&words, sizeof words);
    return TO_VEC(widened(type, VECTOR_OF(as_ushort)(words)));
}

/// The first accumulator of a fragment's `i`th vector.
INLINE int first_acc(int i) { return i / 2 * 2 * VEC + i % 2 * 2; }

/// As a rule it is a residual, which is read for the last time.
INLINE StoredVector load_c(const EpilogueArgs* args, const EpilogueTensors* tensors, const Tile* tile, int fragment,
                           int i) {
    const uint row = tile->row + warp_line(A) + fragment * M_FRAGMENT_STRIDE + acc_coord(first_acc(i)).x;
    const uint column =
        tile->column + warp_line(B) + (VEC == 8 ? own_column(0, i / 2) : INTERLEAVED(acc_coord(first_acc(i)).y));
    return load_addend(C_TYPE, tensors->c, tensors->c_at + result_offset(args->c, row, column),
                       lanes_inside(args, row, column), false);
}

/// A consumer holds as much of c through its mainloop as its sums and its biases leave registers for.
INLINE bool holds_c(int fragment, int i) {
    const int bias_words = BIAS_VECTORS * VEC * element_size(BIAS_TYPE) / 4;
    const int c_words = (fragment * FRAGMENT_VECTORS + i + 1) * VEC * element_size(C_TYPE) / 4;
    return IS_SPECIALIZED && M_FRAGMENTS * FRAGMENT_ACCS + bias_words + c_words <= (HEAVY_EPILOGUE ? 144 : 192);
}

INLINE void load_addends(const EpilogueArgs* args, const EpilogueTensors* tensors, const Tile* tile, Addends* addends) {
    EACH (i, BIAS_VECTORS) {
        addends->biases[i] = 0;
    }
    EACH (fragment, M_FRAGMENTS)
        EACH (i, FRAGMENT_VECTORS) { // Left undefined, they would keep their registers through the epilogue.
            addends->c[fragment][i] = 0;
        }
    if (args->bias.present)
        EACH (i, BIAS_VECTORS) {
            const uint column = tile->column + warp_line(B) + own_column(i / OWN_COLUMNS, i % OWN_COLUMNS);
            addends->biases[i] =
                load_addend(BIAS_TYPE, tensors->bias, result_offset(args->bias, tensors->batch, column),
                            lanes_inside(args, 0, column), true);
        }
    if (ADDS_C_FIRST && has_c(args))
        EACH (fragment, M_FRAGMENTS)
            EACH (i, FRAGMENT_VECTORS)
                if (holds_c(fragment, i))
                    addends->c[fragment][i] = load_c(args, tensors, tile, fragment, i);
}

/// To the accumulators where they are. With no store in between, all the remaining loads overlap.
INLINE void add_c_first(const EpilogueArgs* args, const EpilogueTensors* tensors, const Tile* tile,
                        const Addends* addends, Accumulators* acc) {
    EACH (fragment, M_FRAGMENTS)
        EACH (i, FRAGMENT_VECTORS) {
            const StoredVector c =
                holds_c(fragment, i) ? addends->c[fragment][i] : load_c(args, tensors, tile, fragment, i);
            scalar_t* const own = &acc->fragments[fragment][first_acc(i)];
            const Lanes sums = {(scalar_t)args->alpha * neighbours(own) +
                                (scalar_t)args->beta * addend_value(C_TYPE, c)};
            EACH (lane, VEC) {
                own[NEIGHBOUR(lane)] = sums.lanes[lane];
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
