// Weights that go from memory straight to registers, to be the first factor of a tensor core's instruction: 16-bit
// floats, or codes that are quantized in blocks.
//
// A work-item loads a chunk of 16 bytes from a line, and four lanes' chunks make a step along K. That is not how the
// instruction spreads K over a warp. But K may be in any order, so long as the other factor is in the same.
#pragma once

#include "gemm/matmul.h"

#include "arch/mma.h"

#ifdef BLOCK_SIZE
#include "movement/blockwise.h"
#else
#define BITS 16
typedef struct {
    SrcPtr codes;
} Blocks;
#endif

#define CHUNK_K (128 / BITS)
#define STEP_K (4 * CHUNK_K)

typedef struct {
    uint4 words;
    uint scale; ///< Its bits, since to convert it would be to wait for it.
    float zero_point;
} WeightChunk;

/// Past the last line it repeats that one.
INLINE WeightChunk load_weights(const MatMulArgs* args, const Tile* tile, Blocks b, uint line, uint k) {
    line = min(line, args->b.lines - 1U);
#ifdef BLOCK_SIZE
    const uint block = min(k, args->k - 1U) / BLOCK_SIZE;
    const SrcPtr codes = b.codes + code_offset(b, line, k);
    const WeightChunk chunk = {ld_nc_no_allocate(codes, k < args->k), scale_bits(b, line, block, k < args->k),
                               block_zero_point(b, line, block)};
#else
    const WeightChunk chunk = {ld_nc_no_allocate(b.codes + 2 * (ulong)locate(B, args, tile, line, k).at, k < args->k)};
#endif
    return chunk;
}

/// Eight weights as four pairs, of codes that lie 16 bits apart. A code in the low bits of a float whose last place is
/// 1 needs only a subtraction.
INLINE uint4 weight_pairs(const WeightChunk* chunk, int octet) {
    if (BITS == 16)
        return chunk->words;
    const uint words[] = {chunk->words.x, chunk->words.y, chunk->words.z, chunk->words.w};
    uint pairs[4];
    EACH (i, 4) {
        // An f16 has room for the upper code of a byte where it lies, which saves a shift.
        const int place = BITS == 4 && A_TYPE == f16 ? i % 2 * 4 : 0;
        const uint codes = BITS == 4 ? words[octet] >> (4 * i - place) : words[2 * octet + i / 2] >> i % 2 * 8;
        const uint unit = A_TYPE == f16 ? 0x64006400U - place * 0x04000400U : 0x43004300U;
        const uint biased = lop3_and_or(codes, ((1 << BITS) - 1) * 0x10001U << place, unit);
        const uint one = A_TYPE == f16 ? 0x3C003C00U : 0x3F803F80U;
        const float shift = (A_TYPE == f16 ? -1024 >> place : -128) - chunk->zero_point;
        pairs[i] = fma_rn_x2(fma_rn_x2(biased, one, cvt_pack(shift, shift)), chunk->scale * 0x10001U, 0x80008000U);
    }
    return (uint4)(pairs[0], pairs[1], pairs[2], pairs[3]);
}

/// The first factors of two instructions, from a work-item's chunks of two lines.
INLINE void weight_fragments(const WeightChunk lines[2], int octet, uint4 fragments[2]) {
    const uint4 upper = weight_pairs(&lines[0], octet), lower = weight_pairs(&lines[1], octet);
    fragments[0] = (uint4)(upper.x, lower.x, upper.y, lower.y);
    fragments[1] = (uint4)(upper.z, lower.z, upper.w, lower.w);
}
