// From the accumulators of tensor cores to dst.
#pragma once

#include "gemm/tensor/matmul_addends.h"
#include "gemm/tensor/store_vectors.h"

#define SUBTILE_ACCS (SUBTILE_LINES / 2)

/// Only constant indices leave arrays in registers, so each subtile has a branch of its own. The one to move is a bit
/// of `mask`: given its number, NVIDIA's compiler would index by that.
INLINE void move_to_front(uint mask, const Addends* addends, Accumulators* acc, StoredVector* biases) {
    UNROLL
    for (int index = 1; index < M_FRAGMENTS * SUBTILES; ++index)
        if (mask >> index & 1) {
            EACH (i, SUBTILE_ACCS) {
                acc->fragments[0][i] = acc->fragments[index / SUBTILES][index % SUBTILES * SUBTILE_ACCS + i];
                fence_operand(&acc->fragments[0][i]);
            }
            EACH (i, OWN_COLUMNS) {
                biases[i] = addends->biases[index % SUBTILES * OWN_COLUMNS + i];
            }
        }
}

/// The warp's `index`th 16 x SUBTILE_N results.
INLINE void epilogue_subtile(const EpilogueArgs* args, EpilogueTensors* tensors, const Tile* tile, uint index,
                             const scalar_t* acc, const StoredVector* stored_biases, local scalar_t* staging) {
    vec values[OWN_VECTORS], gates[OWN_VECTORS], biases[OWN_COLUMNS];
    uint columns[OWN_COLUMNS];
    take_vectors(acc, staging, values);
    if (HAS_GATE)
        take_vectors(acc + SUBTILE_N / 2, staging, gates);
    EACH (i, OWN_COLUMNS) {
        biases[i] = addend_value(BIAS_TYPE, stored_biases[i]);
        columns[i] = tile->column + warp_line(B) + own_column(index % SUBTILES, i);
    }
    const uint row = tile->row + warp_line(A) + index / SUBTILES * M_FRAGMENT_STRIDE + own_row();
    store_vectors(args, tensors, row, columns, values, gates, biases);
}

#if STAGES_ROUNDED
/// The epilogue of a tile that has nothing to add.
INLINE void store_rounded(const EpilogueArgs* args, const EpilogueTensors* tensors, const Tile* tile,
                          const Accumulators* acc, local scalar_t* staging) {
    EACH (index, M_FRAGMENTS * SUBTILES) {
        uint4 vectors[OWN_VECTORS];
        take_rounded(acc->fragments[index / SUBTILES] + index % SUBTILES * SUBTILE_ACCS, args->alpha, staging, vectors);
        EACH (i, OWN_VECTORS) {
            const uint column = tile->column + warp_line(B) + own_column(index % SUBTILES, 0);
            const uint row = tile->row + warp_line(A) + index / SUBTILES * M_FRAGMENT_STRIDE + own_row() + i * ROW_STEP;
            if (lanes_inside(args, row, column) > 0)
                st_no_allocate(tensors->dst + (size_t)dst_at(args, *tensors, row, column) * ELEMENT_SIZE, vectors[i]);
        }
    }
}
#endif

/// Each subtile is taken from the front, so that a heavy epilogue needs only one copy. Unrolled, the moves vanish.
INLINE void epilogue_tile(const EpilogueArgs* args, EpilogueTensors* tensors, const Tile* tile, const Addends* addends,
                          Accumulators* acc, local uchar* staging_tiles) {
    if (DST_MISALIGNED)
        rotate_groups(acc);
    if (ADDS_C_FIRST && has_c(args))
        add_c_first(args, tensors, tile, addends, acc);
    tensors->dst = (DstPtr)opaque_pointer(tensors->dst);
    local scalar_t* const staging = (local scalar_t*)(staging_tiles + get_local_id(0) / 32 * STAGING_BYTES);
#if STAGES_ROUNDED
    if (DST_TYPE == A_TYPE && !args->bias.present && !has_c(args)) {
        store_rounded(args, tensors, tile, acc, staging);
        return;
    }
#endif
    StoredVector biases[OWN_COLUMNS];
    EACH (i, OWN_COLUMNS) {
        biases[i] = addends->biases[i];
    }
#if HEAVY_EPILOGUE
    NO_UNROLL
#else
    UNROLL
#endif
    for (uint index = 0, next = 2; index < M_FRAGMENTS * SUBTILES; ++index, next *= 2) {
        epilogue_subtile(args, tensors, tile, index, acc->fragments[0], biases, staging);
        move_to_front(next, addends, acc, biases);
    }
}
