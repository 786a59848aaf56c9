// Tensor cores multiply the stored values. With HAS_INTEGER_C, the one row of `c` makes up for the zero point of A.
// With SUMS_B the sums of the lines of B do, and with SUMS_A those of A make up for the zero point of B.
#pragma once

#include "gemm/tensor/matmul_tensor_load.h"

/// The sums start from `c`, as the epilogue has no registers to spare for it.
INLINE void start_sums(const EpilogueArgs* args, SrcPtr c, const Tile* tile, Accumulators* acc) {
#ifdef HAS_INTEGER_C
    if (tile->split > 0)
        return;
    EACH_ACC (fragment, i, 1) {
        const uint line = acc_coord(i).y;
        const uint column = tile->column + warp_line(B) + (STAGE_IS_INTERLEAVED ? INTERLEAVED(line) : line);
        acc->fragments[fragment][i] = ((global const int*)c)[tile->at.s2 + min(column, args->n - 1U)];
    }
#endif
}

// The work-items share out the lines, or their halves if there are few.
#define FIRST_SUMMED (SUMS_B && !SUMS_A ? TILE_M : 0)
#define SUMMED_LINES ((SUMS_B ? LINES : TILE_M) - FIRST_SUMMED)
#define LINE_PARTS (2 * SUMMED_LINES <= GROUP_SIZE ? 2 : 1)
#define OWN_LINES ((SUMMED_LINES * LINE_PARTS + GROUP_SIZE - 1) / GROUP_SIZE)

/// Its row of the stage, or one past LINES, and its part of that.
INLINE uint2 own_line(int i) {
    const uint index = get_local_id(0) + i * GROUP_SIZE, part = index / SUMMED_LINES;
    return (uint2)(part < LINE_PARTS ? FIRST_SUMMED + index % SUMMED_LINES : LINES, part);
}

INLINE void accumulate_row_sums(const Loader* loader, uint stage, int row_sums[OWN_LINES]) {
    EACH (i, OWN_LINES) {
        const uint2 line = own_line(i);
        const int type = type_of(!SUMS_B || (SUMS_A && line.x < TILE_M) ? A : B);
        if (line.x >= LINES)
            continue;
        EACH (chunk, 8 / LINE_PARTS) {
            const uint at = stage + chunk_offset(A, line.x, line.y * 8 / LINE_PARTS + chunk);
            const uint4 words = *(local const uint4*)(loader->shared.bytes + at);
            row_sums[i] = dp4a_sum(type, words.x, dp4a_sum(type, words.y, row_sums[i]));
            row_sums[i] = dp4a_sum(type, words.z, dp4a_sum(type, words.w, row_sums[i]));
        }
    }
}

INLINE uint sum_of_line(local const uint* sums, uint row) {
    return sums[row] + (LINE_PARTS > 1 ? sums[LINES + row] : 0);
}

/// (a - za) (b - zb) is a b, less zb (a - za), less za b. Without SUMS_B, `c` has all that comes of za. The stages must
/// be idle.
INLINE void subtract_zero_points(const Loader* loader, Accumulators* acc, const int row_sums[OWN_LINES],
                                 uint products) {
    local uint* const sums = (local uint*)loader->shared.bytes;
    const uint za = SUMS_B ? zero_point_of(A, loader->args) : 0, zb = zero_point_of(B, loader->args);
    EACH (i, OWN_LINES) {
        const uint2 line = own_line(i);
        if (line.x < LINES)
            sums[line.y * LINES + line.x] = row_sums[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_ACC (fragment, i, 1) {
        const uint2 coord = acc_coord(i) + (uint2)(warp_line(A) + fragment * M_FRAGMENT_STRIDE, warp_line(B));
        acc->fragments[fragment][i] -= (SUMS_A ? zb * (sum_of_line(sums, coord.x) - products * za) : 0) +
                                       (SUMS_B ? za * sum_of_line(sums, TILE_M + coord.y) : 0);
    }
}
