// Reading a dense matrix that is quantized in blocks, as cleat/blockwise.hpp describes. The host defines BITS,
// BLOCK_SIZE and SCALES_TYPE; and ZEROS_TYPE if there are zero points.
#pragma once

#include "vector.h"

#define MIDDLE_CODE (1 << (BITS - 1))

typedef struct {
    SrcPtr codes, scales, zero_points;
    uint count; ///< In a row.
} Blocks;

INLINE float block_scale(Blocks blocks, uint row, uint block) {
    return load(SCALES_TYPE, blocks.scales, row * blocks.count + block);
}

/// Of a scale of 16 bits. It is 0 for the codes that pad a row, which might otherwise overflow.
INLINE uint scale_bits(Blocks blocks, uint row, uint block, bool exists) {
    return exists ? ((global const ushort*)blocks.scales)[row * blocks.count + block] : 0;
}

/// Zero points that are codes are packed as codes are. These two load one and pick it out.
INLINE uint zero_point_byte(Blocks blocks, uint row, uint block) {
    return blocks.zero_points[BITS == 8 ? row * blocks.count + block : row * ((blocks.count + 1) / 2) + block / 2];
}

INLINE uint zero_point_in(uint byte, uint block) { return BITS == 8 ? byte : byte >> block % 2 * 4 & 15; }

INLINE float block_zero_point(Blocks blocks, uint row, uint block) {
#ifdef ZEROS_TYPE
    if (ZEROS_TYPE != u8)
        return load(ZEROS_TYPE, blocks.zero_points, row * blocks.count + block);
    return zero_point_in(zero_point_byte(blocks, row, block), block);
#else
    return MIDDLE_CODE;
#endif
}

/// Where the code of column `k` is, in bytes.
INLINE uint code_offset(Blocks blocks, uint row, uint k) {
    return row * blocks.count * (BLOCK_SIZE * BITS / 8) + k / (8 / BITS);
}

#if VEC > 1
/// Of 2 VEC neighbours, the first, the third and so on; and the others.
typedef struct {
    vec even, odd;
} Alternates;

INLINE Alternates alternates_of(vec first, vec second) {
    const Alternates both = {(vec)(first.even, second.even), (vec)(first.odd, second.odd)};
    return both;
}

INLINE Alternates load_codes(Blocks blocks, uint row, uint k) {
    const uint at = code_offset(blocks, row, k);
    if (BITS == 8)
        return alternates_of(load_vec(u8, blocks.codes, at), load_vec(u8, blocks.codes, at + VEC));
    const VECTOR_OF(int) bytes = VECTOR_OF(convert_int)(read_uchar(blocks.codes, at));
    const Alternates both = {TO_VEC(bytes & 15), TO_VEC(bytes >> 4)};
    return both;
}
#endif
