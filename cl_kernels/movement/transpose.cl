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
        if (CPU_VARIANT) // The same place in the work-group that follows along src.
            prefetch_line(address_of(SRC_TYPE, src, at + TILE * VEC * args->src_step.stride));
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

KERNEL void transpose(INPUT(src), OUTPUT(dst), SCALARS(TransposeArgs args)) {
    uint plane = get_group_id(0);
    const uint row = (divmod(&plane, args.row_tiles) * TILE + get_local_id(0) % TILE) * VEC;
    const uint column = (divmod(&plane, args.column_tiles) * TILE + get_local_id(0) / TILE) * VEC;
    if (row >= args.rows || column >= args.columns)
        return;
    const int rows = args.rows - row, columns = args.columns - column;
    const uint4 start = offsets_at(&args.planes, plane);
    const uint src_at = start.s1 + row * args.src_row_stride + column * args.src_step.stride;
    const uint dst_at = start.s0 + column * args.dst_column_stride + row * args.dst_step.stride;
    if (args.src_step.dense && args.dst_step.dense && min(rows, columns) >= VEC)
        turn_block(&args, TENSOR(src), src_at, TENSOR(dst), dst_at, VEC, VEC, true);
    else
        turn_block(&args, TENSOR(src), src_at, TENSOR(dst), dst_at, rows, columns, false);
}
