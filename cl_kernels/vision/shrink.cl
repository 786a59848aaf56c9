// Smaller copies of a picture, each to the bit as OpenCV makes it.
#include "vision/image.h"

/// Every other pixel of the two vectors from (y, x) on: the even ones, then the odd ones.
INLINE void deinterleave(SrcPtr pixels, const Picture* picture, int y, int x, vec* even, vec* odd) {
    const vec left = pixels_at(pixels, picture, y, x), right = pixels_at(pixels, picture, y, x + VEC);
#if VEC == 1
    *even = left;
    *odd = right;
#else
    *even = (vec)(left.even, right.even);
    *odd = (vec)(left.odd, right.odd);
#endif
}

/// pyrDown.
KERNEL void pyr_down(INPUT(src), OUTPUT(dst), SCALARS(PlaneArgs args)) {
    if (get_global_id(0) >= args.grid.count)
        return;
    const Coord place = coord_in(args.grid, get_global_id(0));
    vec sum = 128;
    NO_UNROLL
    for (int row = -2; row <= 2; ++row) {
        vec taps[6];
        UNROLL
        for (int i = 0; i < 6; i += 2)
            deinterleave(TENSOR(src), &args.src, 2 * place.y + row, 2 * place.x + i - 2, &taps[i], &taps[i + 1]);
        const int weight = row == 0 ? 6 : abs(row) == 1 ? 4 : 1;
        sum += weight * (taps[0] + 4 * (taps[1] + taps[3]) + 6 * taps[2] + taps[4]);
    }
    store_at(u8, TENSOR(dst), args.dst[0], place, sum >> 8);
}

/// Two neighbours along an axis, and the share of the second in 256ths.
typedef struct {
    int first, second, share;
} Taps;

INLINE void find_taps(Taps* taps, int position, Fixed32x64 factor, int size) {
    const int centre = rounded_product(factor, 2 * position + 1) - 128;
    taps->first = min(centre >> 8, size - 1);
    taps->second = min((centre >> 8) + 1, size - 1);
    taps->share = centre & 255;
}

INLINE int blend(int first, int second, int share) { return 256 * first + share * (second - first); }

INLINE int blend_in_row(SrcPtr pixels, Rows rows, int y, Taps x) {
    return blend(pixels[offset_of(rows, y, x.first)], pixels[offset_of(rows, y, x.second)], x.share);
}

/// INTER_LINEAR_EXACT. A work-item makes a strip of rows, which share their taps across.
KERNEL void resize_exact(INPUT(src), OUTPUT(dst), SCALARS(ShrinkArgs args)) {
    if (get_global_id(0) >= args.planes.grid.count)
        return;
    const Picture* picture = &args.planes.src;
    Coord place = coord_in(args.planes.grid, get_global_id(0));
    Taps across[VEC];
    UNROLL_LANES
    for (int i = 0; i < VEC; ++i)
        find_taps(&across[i], place.x + i, args.x, picture->width);

    const int end = min((place.y + 1) * SHRINK_STRIP, args.height);
    for (place.y *= SHRINK_STRIP; place.y < end; ++place.y) {
        Taps down;
        find_taps(&down, place.y, args.y, picture->height);
        Lanes result;
        UNROLL
        for (int i = 0; i < VEC; ++i)
            result.lanes[i] = blend(blend_in_row(TENSOR(src), picture->rows, down.first, across[i]),
                                    blend_in_row(TENSOR(src), picture->rows, down.second, across[i]), down.share);
        store_at(u8, TENSOR(dst), args.planes.dst[0], place, (result.whole + (1 << 15)) >> 16);
    }
}
