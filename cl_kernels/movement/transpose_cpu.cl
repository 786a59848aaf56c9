// One work-item turns all the blocks of a tile, and meanwhile fetches the next: a CPU cannot foresee so many short
// runs.
#include "movement/transpose.h"

#define SIDE (TILE * VEC)

KERNEL void transpose_cpu(INPUT(src), OUTPUT(dst), SCALARS(TransposeArgs args)) {
    const TransposeArgs own = args; // Which no store can change, so that what follows from it leaves the loops.
    const Block tile = block_in(&own, get_group_id(0), 0, 0), next = block_in(&own, get_group_id(0) + 1, 0, 0);
    uint fetched = 0; // Each block fetches one run of either side, of which a tile has as many.
    for (int column = 0; column < min(tile.columns, SIDE); column += VEC)
        for (int row = 0; row < min(tile.rows, SIDE); row += VEC, ++fetched) {
            PREFETCH_ELEMENTS(SRC_TYPE, address_of(SRC_TYPE, TENSOR(src), next.src_at + fetched * own.src_row_stride),
                              SIDE);
            PREFETCH_ELEMENTS(DST_TYPE,
                              address_of(DST_TYPE, TENSOR(dst), next.dst_at + fetched * own.dst_column_stride), SIDE);
            turn_block(&own, TENSOR(src), tile.src_at + row * own.src_row_stride + column * own.src_step.stride,
                       TENSOR(dst), tile.dst_at + column * own.dst_column_stride + row * own.dst_step.stride,
                       tile.rows - row, tile.columns - column);
        }
}
