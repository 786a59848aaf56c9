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

INLINE int add_chunk(int operand, SharedMemory shared, uint at, int sum) {
    const uint4 words = *(local const uint4*)(shared.bytes + at);
    const int type = type_of(operand);
    return dp4a_sum(type, words.x, dp4a_sum(type, words.y, dp4a_sum(type, words.z, dp4a_sum(type, words.w, sum))));
}

/// A work-item's quarter of each row of A that it has accumulators of.
typedef struct {
    int rows[M_FRAGMENTS][2];
} SumsOfA;

INLINE void sum_a(SharedMemory shared, uint stage, SumsOfA* sums) {
    EACH (fragment, SUMS_A * M_FRAGMENTS)
        EACH (i, 4) {
            const uint row = warp_line(A) + fragment * M_FRAGMENT_STRIDE + acc_coord(i).x;
            int* const sum = &sums->rows[fragment][i / 2];
            *sum = add_chunk(A, shared, stage + chunk_offset(A, row, acc_coord(i).y), *sum);
        }
}

/// (a - za) (b - zb) is a b, less zb a, less za (b - zb). This is the first correction.
INLINE void subtract_zero_point_of_b(const Loader* loader, SumsOfA* sums, Accumulators* acc) {
    if (!SUMS_A)
        return;
    NO_UNROLL
    for (uint mask = 1; mask < 4; mask *= 2)
        EACH (i, 2 * M_FRAGMENTS) {
            int* const sum = &sums->rows[i / 2][i % 2];
            *sum += as_int(shfl_sync_bfly(loader->shared, as_float(*sum), mask));
        }
    EACH_ACC (fragment, i, 1) {
        acc->fragments[fragment][i] -= (uint)zero_point_of(B, loader->args) * sums->rows[fragment][i / 2 % 2];
    }
}

// The work-items share out the lines of B, or their halves if there are few.
#define LINE_PARTS (2 * TILE_N <= GROUP_SIZE ? 2 : 1)
#define OWN_LINES ((TILE_N * LINE_PARTS + GROUP_SIZE - 1) / GROUP_SIZE)

typedef struct {
    int lines[OWN_LINES];
} SumsOfB;

INLINE void sum_b(SharedMemory shared, uint stage, SumsOfB* sums) {
    EACH (i, SUMS_B * OWN_LINES) {
        const uint index = get_local_id(0) + i * GROUP_SIZE, line = index % TILE_N, part = index / TILE_N;
        if (part < LINE_PARTS)
            EACH (chunk, 8 / LINE_PARTS) {
                const uint at = stage + chunk_offset(B, line, part * 8 / LINE_PARTS + chunk);
                sums->lines[i] = add_chunk(B, shared, at, sums->lines[i]);
            }
    }
}

/// The second correction. The stages must be idle.
INLINE void subtract_zero_point_of_a(const Loader* loader, SumsOfB sums, uint products, Accumulators* acc) {
    local uint* const all = (local uint*)loader->shared.bytes;
    const uint za = zero_point_of(A, loader->args), zb = zero_point_of(B, loader->args);
    EACH (i, OWN_LINES) {
        all[get_local_id(0) + i * GROUP_SIZE] = sums.lines[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_ACC (fragment, i, 1) {
        const uint line = warp_line(B) + acc_coord(i).y;
        acc->fragments[fragment][i] -= za * (all[line] + (LINE_PARTS > 1 ? all[TILE_N + line] : 0) - products * zb);
    }
}
