// What the kernels of image_convolution share. Lanes are floats if every sum is exact in them, because most devices
// multiply those faster.
#pragma once

#include "vision/image.h"

#define TILE_CHUNKS (FILTER_TILE_WIDTH / VEC)
// A vector on either side holds the widest margin.
#define STAGED_CHUNKS (TILE_CHUNKS + 2)
#define STAGED_ROWS (FILTER_TILE_HEIGHT + HEIGHT - 1)

#define COEFFICIENT(index) CONCAT(as_, SCALAR)(((const INDEXED uint*)args->matrix)[index])

/// `high_word` of each lane.
INLINE VECTOR_OF(uint) high_words(VECTOR_OF(uint) values, uint factor) {
#if CPU_VARIANT
    return VECTOR_OF(convert_uint)(VECTOR_OF(convert_ulong)(values) * (ulong)factor >> 32);
#else
    return mul_hi(values, (VECTOR_OF(uint))factor);
#endif
}

INLINE VECTOR_OF(int) divide_toward_zero(vec sum, FastDivisor scale) {
    const VECTOR_OF(int) whole = VECTOR_OF(convert_int)(sum);
    const VECTOR_OF(uint) size = VECTOR_OF(as_uint)(whole < 0 ? -whole : whole); // PoCL would take `abs` apart.
    const VECTOR_OF(int) quotient = VECTOR_OF(as_int)((high_words(size, scale.magic) + size) >> scale.shift);
    return whole < 0 ? -quotient : quotient;
}
