// A copy whose two sides are contiguous along different axes. Blocks of VEC x VEC are turned in registers, so both
// sides move whole vectors and nothing needs local memory. A work-group covers TILE x TILE blocks, which makes the runs
// on both sides whole cache lines.
#pragma once

#include "args/elementwise.h"
#include "vector.h"

/// Where its first element lies, and how many rows and columns the plane has from there on.
typedef struct {
    uint src_at, dst_at;
    int rows, columns;
} Block;

/// The one that starts at `row` and `column` of a work-group's tile.
INLINE Block block_in(const TransposeArgs* args, uint group, uint row, uint column) {
    const uint top = divmod(&group, args->row_tiles) * TILE * VEC + row;
    const uint left = divmod(&group, args->column_tiles) * TILE * VEC + column;
    const uint4 start = offsets_at(&args->planes, group);
    const Block block = {start.s1 + top * args->src_row_stride + left * args->src_step.stride,
                         start.s0 + left * args->dst_column_stride + top * args->dst_step.stride, args->rows - top,
                         args->columns - left};
    return block;
}

#if CPU_VARIANT
/// By perfect shuffles, for which a CPU has instructions. From single lanes its compiler makes many times as many.
INLINE void transpose_lanes(Lanes vectors[VEC]) {
    UNROLL
    for (int round = 1; round < VEC; round *= 2) {
        vec zipped[VEC] = {(vec)0};
        EACH (i, VEC / 2) {
            zipped[2 * i].even = vectors[i].whole.lo;
            zipped[2 * i].odd = vectors[i + VEC / 2].whole.lo;
            zipped[2 * i + 1].even = vectors[i].whole.hi;
            zipped[2 * i + 1].odd = vectors[i + VEC / 2].whole.hi;
        }
        EACH (i, VEC)
            vectors[i].whole = zipped[i];
    }
}
#else
INLINE void transpose_lanes(Lanes vectors[VEC]) {
    EACH (i, VEC)
        EACH (j, i) {
            const scalar_t above = vectors[j].lanes[i];
            vectors[j].lanes[i] = vectors[i].lanes[j];
            vectors[i].lanes[j] = above;
        }
}
#endif

/// `is_whole` is a constant. A whole block has no branches between its loads, so they overlap.
INLINE void move_block(const TransposeArgs* args, SrcPtr src, uint src_at, DstPtr dst, uint dst_at, int rows,
                       int columns, bool is_whole) {
    Lanes block[VEC];
    EACH (i, VEC) {
        const uint at = src_at + i * args->src_row_stride;
        block[i].whole = is_whole ? load_vec(SRC_TYPE, src, at)
                                  : load_strided(SRC_TYPE, src, at, args->src_step, i < rows ? columns : 0);
    }
    transpose_lanes(block);
    EACH (j, VEC) {
        const uint at = dst_at + j * args->dst_column_stride;
        if (is_whole)
            store_vec(DST_TYPE, dst, at, block[j].whole);
        else
            store_strided(DST_TYPE, dst, at, args->dst_step, j < columns ? rows : 0, block[j].whole);
    }
}

INLINE void turn_block(const TransposeArgs* args, SrcPtr src, uint src_at, DstPtr dst, uint dst_at, int rows,
                       int columns) {
    if (args->src_step.dense && args->dst_step.dense && min(rows, columns) >= VEC)
        move_block(args, src, src_at, dst, dst_at, VEC, VEC, true);
    else
        move_block(args, src, src_at, dst, dst_at, rows, columns, false);
}
