// The two products of attention on tensor cores. A warp has 16 queries, whose scores and sums stay in its registers.
//
// In local memory, q and each step's TILE_N rows of k and of v lie in blocks of 64 columns. A row of a block is 128
// bytes, whose chunks are swizzled as in gemm/matmul_tensor.h. The host rounds the head sizes up to QK_WIDTH and
// V_WIDTH.
#pragma once

#include "attention/attention.h"

#define WGMMA_RS_N V_WIDTH
#if EMULATE_PTX
#include "arch/ptx_emulation.h"
#else
#include "arch/ptx.h"
#endif

#define ROW_BYTES 128
#define BYTES_OF(rows, width) ((rows) * (((width) + 63) / 64) * ROW_BYTES)
#define SCORES (TILE_N / 2)
#define SUMS (V_WIDTH / 2)

#define EACH(i, count)                                                                                                 \
    UNROLL                                                                                                             \
    for (int i = 0; i < (count); ++i)

/// In a matrix of so many `rows`.
INLINE uint chunk_offset(uint rows, uint row, uint chunk) {
    return (chunk / 8 * rows + row) * ROW_BYTES + (chunk % 8 ^ row % 8) * 16;
}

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

INLINE ulong make_smem_desc(SharedMemory shared, uint at, uint further, uint block_bytes) {
    const uint swizzle_of_128 = 1, eight_rows = 8 * ROW_BYTES;
    return upsample(swizzle_of_128 << 30 | eight_rows / 16,
                    (smem_address(shared, 0) & 0x3FFFF) / 16 + at / 16 + (further / 16 + (block_bytes / 16 << 16)));
}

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

/// Waits for all groups, or all but the latest. They have written the first `count` of `acc`.
INLINE void await(float* acc, int count, bool all) {
    wgmma_wait_group(all);
    EACH (i, count) {
        fence_operand(&acc[i]);
    }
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
