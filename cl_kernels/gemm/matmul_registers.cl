// The GPU product with no local memory and no barrier, for GPUs whose local memory is no faster than their cache. A
// work-item keeps ITEM_M x ITEM_N sums in its registers, and takes four products a step. Its columns are quads that lie
// ITEMS_N apart, so that neighbours read neighbouring vectors of B.
//
// With SUB_GROUPS, the 16 work-items that have the same rows each load one quad of A, and broadcast it.
#include "arch/sub_groups.h"
#include "gemm/matmul_registers.h"

#define COLUMN(j) (column + (j)*ITEMS_N * 4)

INLINE void multiply_step(const MatMulArgs* args, const Tile* tile, const Quad rows[ITEM_M], SrcPtr b, uint column,
                          uint k, Sums* sums) {
    EACH (j, ITEM_N / 4) {
        Quad columns[4];
        load_lines(B, b, args, tile, COLUMN(j), k, columns);
        accumulate(rows, columns, j, sums);
    }
}

#if SUB_GROUPS

#define STEP_QUADS (16 / ITEM_M)
#define STEP_K (4 * STEP_QUADS)

INLINE Quad broadcast(Quad quad, uint lane) {
    uint* const words = (uint*)&quad;
    EACH (i, sizeof quad / 4) {
        words[i] = broadcast_of_16(words[i], lane);
    }
    return quad;
}

INLINE void multiply_steps(const MatMulArgs* args, const Tile* tile, SrcPtr a, SrcPtr b, uint row, uint column, uint k,
                           Sums* sums) {
    const uint lane = get_local_id(0) % 16, last = (tile->k_end - 1) / 4 * 4;
    const Quad own = load_in_memory_order(A, a, args, tile, row + lane % ITEM_M, min(k + lane / ITEM_M * 4, last));
    EACH (step, STEP_QUADS) {
        Quad rows[ITEM_M];
        EACH (i, ITEM_M) {
            rows[i] = broadcast(own, step * ITEM_M + i);
        }
        if (k + 4 * step <= last)
            multiply_step(args, tile, rows, b, column, k + 4 * step, sums);
    }
}

REQUIRE_SUB_GROUP_SIZE(16)
#else

#define STEP_K 4

INLINE void multiply_steps(const MatMulArgs* args, const Tile* tile, SrcPtr a, SrcPtr b, uint row, uint column, uint k,
                           Sums* sums) {
    Quad rows[ITEM_M];
    EACH (i, ITEM_M / 4) {
        load_lines(A, a, args, tile, row + 4 * i, k, rows + 4 * i);
    }
    multiply_step(args, tile, rows, b, column, k, sums);
}

#endif
KERNEL void matmul_registers(MATMUL_PARAMETERS) {
    const Tile tile = own_tile(&args);
    const uint row = tile.row + get_local_id(0) / ITEMS_N * ITEM_M,
               column = tile.column + get_local_id(0) % ITEMS_N * 4;
    if (!SUB_GROUPS && lanes_inside(&args.epilogue, row, column) == 0)
        return;

    Sums sums = {0};
    NO_UNROLL
    for (uint k = tile.k_begin; k < tile.k_end; k += STEP_K)
        multiply_steps(&args, &tile, TENSOR(a), TENSOR(b), row, column, k, &sums);
    finish_sums(&args, &tile, &sums);

    // A row at a time, with the others moving up: one copy of the epilogue, and few registers beside the sums.
    const EpilogueTensors tensors = EPILOGUE_TENSORS(tile.batch, tile.at);
    NO_UNROLL
    for (uint own = row; own < row + ITEM_M; ++own) {
        EACH (j, ITEM_N / 4) {
            apply_epilogue(&args.epilogue, tensors, own, COLUMN(j), sums.acc[0][j].whole);
        }
        EACH (i, ITEM_M - 1) {
            EACH (j, ITEM_N / 4) {
                sums.acc[i][j].whole = sums.acc[i + 1][j].whole;
            }
        }
    }
}
