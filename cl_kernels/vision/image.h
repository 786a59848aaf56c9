// Reading pictures through their borders, and writing planes.
#pragma once

#include "args/image.h"
#include "vector.h"

/// The index that stands in for one outside the picture, or -1 for the constant.
INLINE int through_border(int index, int size, int border) {
    if ((uint)index < (uint)size)
        return index;
    if (border == BORDER_CONSTANT)
        return -1;
    if (border != BORDER_REFLECT101)
        return clamp(index, 0, size - 1);
    const int period = max(2 * size - 2, 1);
    const int folded = abs(index) % period;
    return min(folded, period - folded);
}

/// The pixels from (y, x) to the right, wherever that is.
INLINE vec pixels_at(SrcPtr pixels, const Picture* picture, int y, int x) {
    const int row = through_border(y, picture->height, picture->border);
    if (row < 0)
        return (vec)picture->border_value;
    const uint start = row * picture->rows.stride;
    if (VEC > 1 && picture->rows.step.dense && x >= 0 && x <= picture->width - VEC && (CPU_VARIANT || x % VEC == 0))
        return load_vec(u8, pixels, start + x);
    Lanes result;
    UNROLL_LANES
    for (int i = 0; i < VEC; ++i) {
        const int column = through_border(x + i, picture->width, picture->border);
        result.lanes[i] =
            column < 0 ? picture->border_value : load(u8, pixels, start + column * picture->rows.step.stride);
    }
    return result.whole;
}

/// Where a work-item's vector starts, and how many elements its row has left.
typedef struct {
    int y, x, count;
} Coord;

INLINE Coord coord_in(VectorGrid grid, uint index) {
    const int x = divmod(&index, grid.chunks) * VEC;
    const Coord place = {index, x, grid.width - x};
    return place;
}

INLINE uint offset_of(Rows rows, int y, int x) { return y * rows.stride + x * rows.step.stride; }

INLINE void store_at(int type, DstPtr plane, Rows rows, Coord place, vec value) {
    // Copied whole, the step would straddle two registers and go through the stack, which stalls a CPU.
    const LaneStride step = {rows.step.stride, rows.step.dense};
    store_strided(type, plane, offset_of(rows, place.y, place.x), step, place.count, value);
}

/// The product as a double would hold it, rounded to an integer with ties to even. OpenCV scales coordinates so, and
/// few OpenCL devices have doubles.
INLINE uint rounded_product(Fixed32x64 factor, uint value) {
    const ulong fraction = read_i64(factor.fraction);
    const uint whole = factor.whole * value + (uint)mul_hi(fraction, (ulong)value);
    const long past_half = fraction * value ^ 1UL << 63;
    const ulong half_ulp = 1UL << (42 - clz(whole));
    return whole + (abs(past_half) <= half_ulp ? whole & 1 : past_half > 0);
}
