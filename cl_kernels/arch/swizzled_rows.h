// A matrix of 16-bit floats in local memory, as tensor cores read it. It lies in blocks of 64 columns. A row of a block
// is 128 bytes, whose chunks are swizzled as in gemm/tensor/matmul_tensor.h.
#pragma once

#include "vector.h"

#include "arch/mma.h"

#define ROW_BYTES 128
#define BYTES_OF(rows, width) ((rows) * (((width) + 63) / 64) * ROW_BYTES)

/// In a matrix of so many `rows`.
INLINE uint chunk_offset(uint rows, uint row, uint chunk) {
    return (chunk / 8 * rows + row) * ROW_BYTES + (chunk % 8 ^ row % 8) * 16;
}

#if USE_WGMMA

INLINE ulong make_smem_desc(SharedMemory shared, uint at, uint further, uint block_bytes) {
    const uint swizzle_of_128 = 1, eight_rows = 8 * ROW_BYTES;
    return upsample(swizzle_of_128 << 30 | eight_rows / 16,
                    (smem_address(shared, 0) & 0x3FFFF) / 16 + at / 16 + (further / 16 + (block_bytes / 16 << 16)));
}

/// Waits for all groups, or all but the latest. They have written the first `count` of `acc`.
INLINE void await(float* acc, int count, bool all) {
    wgmma_wait_group(all);
    EACH (i, count) {
        fence_operand(&acc[i]);
    }
}

#endif
