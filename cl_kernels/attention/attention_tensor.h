// The two products of attention on tensor cores. A warp has 16 queries, whose scores and sums stay in its registers.
// The host rounds the head sizes up to QK_WIDTH and V_WIDTH.
#pragma once

#include "attention/attention.h"

#define WGMMA_RS_N V_WIDTH
#define WGMMA_RS_TRANSPOSED 1
#include "arch/swizzled_rows.h"

#define SCORES (TILE_N / 2)
#define SUMS (V_WIDTH / 2)

/// Starts to copy `rows` rows from `at` on, of which `count` exist, as do `size` columns. The rest become 0.
INLINE void load_rows(SharedMemory shared, uint to, int rows, int width, SrcPtr tensor, uint at, uint row_stride,
                      int count, int size) {
    const int across = width <= 32 ? 4 : 8;
    const int row = get_local_id(0) / across, chunk = get_local_id(0) % across;
    const SrcPtr own = opaque_pointer(tensor + 2 * (ulong)(at + row * row_stride + chunk * 8));
    EACH (round, rows * across / GROUP_SIZE) {
        const int down = round * GROUP_SIZE / across;
        EACH (block, (width + 63) / 64) {
            cp_async(shared, to + chunk_offset(rows, row, chunk) + (block * rows + down) * ROW_BYTES,
                     own + 2 * (ulong)(down * row_stride) + block * ROW_BYTES,
                     (row + down < count) & (block * 64 + chunk * 8 < size), false);
        }
    }
}

#if USE_WGMMA

/// These two only start their multiplies, each as one group.
INLINE void multiply_keys(SharedMemory shared, uint keys_at, float* scores) {
    wgmma_fence();
    EACH (step, QK_WIDTH / 16) {
        const uint along = step % 4 * 32, block = step / 4 * ROW_BYTES;
        wgmma_mma_async(shared, scores,
                        make_smem_desc(shared, get_local_id(0) / 128 * 64 * ROW_BYTES, block * TILE_M + along, 16),
                        make_smem_desc(shared, keys_at, block * TILE_N + along, 16), step > 0);
    }
    wgmma_commit_group();
}

INLINE void multiply_values(SharedMemory shared, uint values_at, const uint4* weights, float* sums) {
    wgmma_fence();
    EACH (step, TILE_N / 16) {
        wgmma_mma_async_rs(shared, sums, weights[step],
                           make_smem_desc(shared, values_at, step * 16 * ROW_BYTES, TILE_N * ROW_BYTES));
    }
    wgmma_commit_group();
}

#else

INLINE void multiply_keys(SharedMemory shared, uint keys_at, float* scores) {
    const uint row = get_local_id(0) % 16, later = get_local_id(0) % 32 / 16;
    EACH (i, SCORES) {
        scores[i] = 0;
    }
    EACH (step, QK_WIDTH / 16) {
        const uint4 a =
            ldmatrix_x4(shared, chunk_offset(TILE_M, get_local_id(0) / 32 * 16 + row, 2 * step + later), false);
        EACH (j, TILE_N / 16) {
            const uint4 b = ldmatrix_x4(shared, keys_at + chunk_offset(TILE_N, 16 * j + row, 2 * step + later), false);
            EACH (i, 2) {
                mma_sync(shared, scores + 8 * j + 4 * i, a, i == 0 ? b.xz : b.yw);
            }
        }
    }
}

INLINE void multiply_values(SharedMemory shared, uint values_at, const uint4* weights, float* sums) {
    const uint row = get_local_id(0) % 32 / 16 * 8 + get_local_id(0) % 8, later = get_local_id(0) / 8 % 2;
    EACH (step, TILE_N / 16) {
        EACH (j, V_WIDTH / 16) {
            const uint4 b = ldmatrix_x4(shared, values_at + chunk_offset(TILE_N, 16 * step + row, 2 * j + later), true);
            EACH (i, 2) {
                mma_sync(shared, sums + 8 * j + 4 * i, weights[step], i == 0 ? b.xz : b.yw);
            }
        }
    }
}

INLINE void await(float* acc, int count, bool all) {}

#endif
