// How a consumer of matmul_mixed.cl turns codes into the first factor of `wgmma`.
//
// A stage of codes has eight chunks of each line. Four lanes share two lines, an upper and a lower one, and each takes
// its pairs from every chunk. With HAS_GATE, the lower line is of a second matrix, whose results the epilogue reads.
#pragma once

#include "gemm/matmul.h"
#include "movement/blockwise.h"

#include "arch/swizzled_rows.h"

#define CHUNK_K (128 / BITS)
#define CODE_STAGE_K (8 * CHUNK_K)
#define WARP_COLUMNS (HAS_GATE ? 8 : 16)
#define LOWER_LINE (HAS_GATE ? TILE_N / 2 : 8) // From the upper one, in a stage.
#define SIGNS 0x80008000U
#define ONES (A_TYPE == f16 ? 0x3C003C00U : 0x3F803F80U)

/// Of the tile's columns.
INLINE uint own_column(int lower) {
    return get_local_id(0) / 32 * WARP_COLUMNS + get_local_id(0) % 32 / 4 + (HAS_GATE ? 0 : 8 * lower);
}

/// Scales and zero points come straight from memory, a stage ahead. Of its two lines, a lane loads those of two chunks.
/// They stay as they are, since to convert them would be to wait for them.
typedef struct {
    uint scales[2][2], zero_points[2][2];
} LoadedBlocks;

/// The same, as a pair of floats for each line.
typedef struct {
    uint scales[2], zero_points[2];
} HeldBlocks;

INLINE uint own_k(uint k, int which) { return k + (get_local_id(0) % 4 * 2 + which) * CHUNK_K; }

INLINE uint own_block(const MatMulArgs* args, uint k, int which) {
    return min(own_k(k, which), args->k - 1U) / BLOCK_SIZE;
}

INLINE void load_blocks(const MatMulArgs* args, const Blocks* both, uint column, uint k, LoadedBlocks* loaded) {
    EACH (i, 4) {
        const Blocks b = both[i / 2];
        const uint line = min(column + own_column(i / 2), args->b.lines - 1U), block = own_block(args, k, i % 2);
        loaded->scales[i / 2][i % 2] = scale_bits(b, line, block, own_k(k, i % 2) < args->k);
#ifdef ZEROS_TYPE
        loaded->zero_points[i / 2][i % 2] = zero_point_byte(b, line, block);
#endif
    }
}

INLINE void hold_blocks(const MatMulArgs* args, const LoadedBlocks* loaded, uint k, HeldBlocks* held) {
    EACH (lower, 2) {
        held->scales[lower] = loaded->scales[lower][0] | loaded->scales[lower][1] << 16;
#ifdef ZEROS_TYPE
        held->zero_points[lower] = cvt_pack(zero_point_in(loaded->zero_points[lower][0], own_block(args, k, 0)),
                                            zero_point_in(loaded->zero_points[lower][1], own_block(args, k, 1)));
#endif
    }
}

/// A code in the low bits of a float whose last place is 1 needs only a subtraction. An f16 has room for the upper code
/// of a byte where it lies, which saves a shift.
#define KEEPS_PLACE (BITS == 4 && A_TYPE == f16)
#define UNITS (KEEPS_PLACE ? 0x54006400U : A_TYPE == f16 ? 0x64006400U : 0x43004300U)

/// The lane's pair of the chunk's `octet`, plus UNITS. The selectors put its codes in bytes 0 and 2: of 8 bits, the
/// bytes `2 lane` and `2 lane + 1`; of 4 bits, byte `lane` twice.
INLINE uint biased_pair(uint4 chunk, int octet) {
    const uint words[] = {chunk.x, chunk.y, chunk.z, chunk.w}, lane = get_local_id(0) % 4;
    if (BITS == 8)
        return lop3_and_or(prmt(words[2 * octet % 4], words[2 * octet % 4 + 1], lane * 0x202 + 0x100), 0x00FF00FF,
                           UNITS);
    const uint bytes = prmt(words[octet], KEEPS_PLACE ? words[octet] : words[octet] >> 4, lane * 0x101 + 0x400);
    return lop3_and_or(bytes, KEEPS_PLACE ? 0x00F0000F : 0x000F000F, UNITS);
}

/// With what to add to its biased pairs, and then to multiply them by.
typedef struct {
    uint4 words;
    uint shift, scale;
} CodeChunk;

/// Two chunks of a stage, from the even `first` on, for both lines.
INLINE void read_chunks(SharedMemory shared, uint stage_at, const HeldBlocks* held, uint first,
                        CodeChunk chunks[2][2]) {
    const uint holder = get_local_id(0) % 32 / 4 * 4 + first / 2;
    const uint line_at = stage_at + chunk_offset(TILE_N, own_column(0), 0);
    EACH (lower, 2) {
        const uint scales = shfl_sync_idx(shared, held->scales[lower], holder);
#ifdef ZEROS_TYPE
        const uint zero_points = shfl_sync_idx(shared, held->zero_points[lower], holder);
#endif
        EACH (i, 2) {
            chunks[i][lower].words =
                *(local const uint4*)(shared.bytes + (line_at ^ (first + i) * 16) + lower * LOWER_LINE * ROW_BYTES);
#ifdef ZEROS_TYPE
            chunks[i][lower].shift = fma_rn_x2(mov_twice(zero_points, i), ONES | SIGNS, UNITS | SIGNS);
#else
            chunks[i][lower].shift = (UNITS + MIDDLE_CODE * (KEEPS_PLACE ? 0x100001U : 0x10001U)) | SIGNS;
#endif
            chunks[i][lower].scale = mov_twice(scales, i);
        }
    }
}

/// The first factor of an instruction, from the `octet` and the next of both lines' chunks.
INLINE uint4 dequantized(const CodeChunk lines[2], int octet) {
    uint pairs[4];
    EACH (i, 4) {
        const CodeChunk* const chunk = &lines[i % 2];
        pairs[i] =
            fma_rn_x2(fma_rn_x2(biased_pair(chunk->words, octet + i / 2), ONES, chunk->shift), chunk->scale, SIGNS);
    }
    return fence_fragment((uint4)(pairs[0], pairs[1], pairs[2], pairs[3]));
}
