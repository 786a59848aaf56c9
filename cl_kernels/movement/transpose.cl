// A copy whose two sides are contiguous along different axes. Each work-item turns one VEC x VEC block in its
// registers, so both sides move whole vectors and nothing needs local memory. A work-group covers TILE x TILE blocks,
// which makes the runs on both sides whole cache lines.
#include "args/elementwise.h"
#include "vector.h"

/// `src_at` and `dst_at` are of its first element. A whole one has no branches between its loads, so they overlap.
INLINE void turn_block(const TransposeArgs* args, SrcPtr src, uint src_at, DstPtr dst, uint dst_at, int rows,
                       int columns, bool is_whole) {
    Lanes block[VEC];
    EACH (i, VEC) {
        const uint at = src_at + i * args->src_row_stride;
        block[i].whole = is_whole ? load_vec(SRC_TYPE, src, at)
                                  : load_strided(SRC_TYPE, src, at, args->src_step, i < rows ? columns : 0);
    }
    EACH (j, VEC) {
        Lanes turned;
        EACH (i, VEC) {
            turned.lanes[i] = block[i].lanes[j];
        }
        const uint at = dst_at + j * args->dst_column_stride;
        if (is_whole)
            store_vec(DST_TYPE, dst, at, turned.whole);
        else
            store_strided(DST_TYPE, dst, at, args->dst_step, j < columns ? rows : 0, turned.whole);
    }
}

/// Of a work-item's block: where its first element lies, and how many rows and columns the plane has from there on.
typedef struct {
    uint src_at, dst_at;
    int rows, columns;
} Block;

INLINE Block block_in(const TransposeArgs* args, uint group) {
    const uint row = (divmod(&group, args->row_tiles) * TILE + get_local_id(0) % TILE) * VEC;
    const uint column = (divmod(&group, args->column_tiles) * TILE + get_local_id(0) / TILE) * VEC;
    const uint4 start = offsets_at(&args->planes, group);
    const Block block = {start.s1 + row * args->src_row_stride + column * args->src_step.stride,
                         start.s0 + column * args->dst_column_stride + row * args->dst_step.stride, args->rows - row,
                         args->columns - column};
    return block;
}

KERNEL void transpose(INPUT(src), OUTPUT(dst), SCALARS(TransposeArgs args)) {
#if CPU_VARIANT // Which cannot foresee so many short runs.
    const Block next = block_in(&args, get_group_id(0) + 1);
    EACH (i, VEC) {
        prefetch_line(address_of(SRC_TYPE, TENSOR(src), next.src_at + i * args.src_row_stride));
        prefetch_line(address_of(DST_TYPE, TENSOR(dst), next.dst_at + i * args.dst_column_stride));
    }
#endif
    const Block own = block_in(&args, get_group_id(0));
    if (own.rows <= 0 || own.columns <= 0)
        return;
    if (args.src_step.dense && args.dst_step.dense && min(own.rows, own.columns) >= VEC)
        turn_block(&args, TENSOR(src), own.src_at, TENSOR(dst), own.dst_at, VEC, VEC, true);
    else
        turn_block(&args, TENSOR(src), own.src_at, TENSOR(dst), own.dst_at, own.rows, own.columns, false);
}
