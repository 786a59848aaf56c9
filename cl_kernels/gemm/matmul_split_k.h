// Adding up a product that is split along K without another launch. Each work-group leaves its sums in memory, and the
// last of a tile's to arrive adds them all in a fixed order. None waits for another.
#pragma once

#include "counter.h"
#include "gemm/matmul.h"

/// Turns a work-item's `count` sums into the totals, in the one work-group for which it returns true.
#ifdef SUMS_SPLITS
#define SUM_SPLITS(tile, sums, count, arrivals)                                                                        \
    (args.splits.value == 1 ||                                                                                         \
     sum_splits(&args, tile, TENSOR(splits), TENSOR(counters), (float*)(sums), count, arrivals))
#else
#define SUM_SPLITS(tile, sums, count, arrivals) true
#endif

/// The sums lie in memory as in the registers, so the kernel's epilogue can go on as if there had been no split.
INLINE bool sum_splits(const MatMulArgs* args, const Tile* tile, DstPtr memory, DstPtr counters, float* sums, int count,
                       local uint* arrivals) {
    const uint splits = args->splits.value, split_size = count / 4 * GROUP_SIZE;
    global float4* const own = (global float4*)memory + tile->index * splits * split_size + get_local_id(0);
    UNROLL
    for (int i = 0; i < count; i += 4)
        own[tile->split * split_size + i / 4 * GROUP_SIZE] = (float4)(sums[i], sums[i + 1], sums[i + 2], sums[i + 3]);

    if (!arrive_last((Counter)counters + tile->index, splits, arrivals))
        return false;

    UNROLL
    for (int i = 0; i < count; ++i)
        sums[i] = 0;
    UNROLL_BY(2)
    for (uint split = 0; split < splits; ++split) {
        UNROLL
        for (int i = 0; i < count; i += 4) {
            const float4 part = own[split * split_size + i / 4 * GROUP_SIZE];
            sums[i] += part.s0;
            sums[i + 1] += part.s1;
            sums[i + 2] += part.s2;
            sums[i + 3] += part.s3;
        }
    }
    return true;
}
