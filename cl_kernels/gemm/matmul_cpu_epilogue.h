// From the sums of the CPU's microkernel, a strip of up to MR rows of a panel, to dst.
#pragma once

#include "gemm/matmul_cpu_panel.h"

// The loops have constant bounds, because they are unrolled before `rows` and `vectors` are known.
#define EACH_ACC(i, j, rows, vectors)                                                                                  \
    UNROLL                                                                                                             \
    for (int i = 0; i < MR; ++i)                                                                                       \
        UNROLL                                                                                                         \
    for (int j = 0; j < PANEL_VECS; ++j)                                                                               \
        if (i < (rows) && j < (vectors))

typedef vec PanelRow[PANEL_VECS];

/// What all the strips of a panel share.
typedef struct {
    uint first, count;
    uint whole_vectors; ///< Of dense results, which need none of the tests that `apply_epilogue` makes.
    PanelRow bias;
} Columns;

INLINE bool is_dense(ResultLayout layout) { return !layout.present || layout.column.dense; }

INLINE Columns columns_from(const EpilogueArgs* args, EpilogueTensors tensors, uint first) {
    Columns columns = {first, min(args->n - first, (uint)NR)};
    columns.whole_vectors = is_dense(args->c) && is_dense(args->dst) ? columns.count / VEC : 0;
    EACH (j, PANEL_VECS)
        columns.bias[j] = load_bias(args, tensors, first + j * VEC);
    return columns;
}

INLINE void prefetch_c(const EpilogueArgs* args, EpilogueTensors tensors, uint row, uint column) {
    EACH (i, MR)
        PREFETCH_ELEMENTS(C_TYPE, address_of(C_TYPE, tensors.c, tensors.c_at + result_offset(args->c, row + i, column)),
                          NR);
}

/// The first `vectors` of each row, which are whole. It uses `sums` up.
INLINE void epilogue_vectors(const EpilogueArgs* args, EpilogueTensors tensors, uint row, uint rows,
                             const Columns* columns, uint vectors, PanelRow* sums) {
    EACH_ACC (i, j, rows, vectors) {
        sums[i][j] = add_bias(args->alpha, sums[i][j], columns->bias[j]);
    }
    if (has_c(args))
        EACH_ACC (i, j, rows, vectors) {
            const size_t at = tensors.c_at + (row + i) * args->c.row_stride + columns->first;
            sums[i][j] += (scalar_t)args->beta * load_vec(C_TYPE, tensors.c, at + j * VEC);
        }
    const ResultLayout table = args->multipliers;
    EACH_ACC (i, j, rows, vectors) {
        const size_t at = (size_t)(dst_row_at(args, tensors, row + i) + columns->first) + j * VEC;
        const uint table_at = result_offset(table, tensors.batch, columns->first + j * VEC);
        store_vec(DST_TYPE, tensors.dst, at,
                  output_stage(&args->stage, &tensors.operands, at, with_late_bias(sums[i][j], columns->bias[j]),
                               tensors.multipliers, table_at, table.column.stride, VEC));
    }
}

INLINE void epilogue_strip(const EpilogueArgs* args, EpilogueTensors tensors, uint row, uint rows,
                           const Columns* columns, const PanelRow* sums) {
    NO_UNROLL
    for (uint j = columns->whole_vectors; j * VEC < columns->count; ++j) {
        NO_UNROLL
        for (uint i = 0; i < rows; ++i)
            apply_epilogue(args, tensors, row + i, columns->first + j * VEC, sums[i][j]);
    }
    NO_UNROLL
    for (uint i = 0; i < rows; ++i) {
        PanelRow own;
        EACH (j, PANEL_VECS)
            own[j] = sums[i][j];
        epilogue_vectors(args, tensors, row + i, 1, columns, columns->whole_vectors, &own);
    }
}
