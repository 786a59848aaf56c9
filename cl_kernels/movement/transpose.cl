// A copy whose two sides are contiguous along different axes. Each work-item turns one VEC x VEC block in its
// registers, so both sides move whole vectors and nothing needs local memory. A work-group covers TILE x TILE blocks,
// which makes the runs on both sides whole cache lines.
#include "args/elementwise.h"
#include "vector.h"

KERNEL void transpose(INPUT(src), OUTPUT(dst), SCALARS(TransposeArgs args)) {
    uint plane = get_group_id(0);
    const uint row = (divmod(&plane, args.row_tiles) * TILE + get_local_id(0) % TILE) * VEC;
    const uint column = (divmod(&plane, args.column_tiles) * TILE + get_local_id(0) / TILE) * VEC;
    if (row >= args.rows || column >= args.columns)
        return;
    const int rows = args.rows - row;
    const int columns = args.columns - column;
    const uint4 start = offsets_at(&args.planes, plane);

    Lanes block[VEC];
    UNROLL
    for (int i = 0; i < VEC; ++i) {
        const uint at = start.s1 + (row + i) * args.src_row_stride + column * args.src_step.stride;
        if (CPU_VARIANT) // The same place in the work-group that follows along src.
            prefetch_line(address_of(SRC_TYPE, TENSOR(src), at + TILE * VEC * args.src_step.stride));
        block[i].whole = load_strided(SRC_TYPE, TENSOR(src), at, args.src_step, i < rows ? columns : 0);
    }
    UNROLL
    for (int j = 0; j < VEC; ++j) {
        Lanes turned;
        UNROLL
        for (int i = 0; i < VEC; ++i)
            turned.lanes[i] = block[i].lanes[j];
        const uint at = start.s0 + (column + j) * args.dst_column_stride + row * args.dst_step.stride;
        store_strided(DST_TYPE, TENSOR(dst), at, args.dst_step, j < columns ? rows : 0, turned.whole);
    }
}
