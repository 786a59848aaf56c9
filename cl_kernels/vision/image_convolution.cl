// A work-group brings a tile and its margin into local memory, border and all. Each work-item then slides down it, and
// adds each row that it reads to all of the ROWS outputs that the row belongs to.
#include "vision/image_convolution.h"

#define ROWS 4

/// The vector that starts `shift` lanes from `*chunk`. A GPU reads local memory fast only in aligned vectors.
INLINE vec shifted(const local vec* chunk, int shift) {
    const Lanes around[3] = {{chunk[-1]}, {chunk[0]}, {chunk[1]}};
    Lanes result;
    UNROLL
    for (int i = 0; i < VEC; ++i)
        result.lanes[i] = around[(VEC + shift + i) / VEC].lanes[(VEC + shift + i) % VEC];
    return result.whole;
}

/// Adds one row of the matrix times the pixels round `*chunk`.
INLINE vec add_row(vec sum, const local vec* chunk, const FilterArgs* args, int row) {
    UNROLL
    for (int i = 0; i < WIDTH; ++i)
        sum += COEFFICIENT(row * WIDTH + i) * shifted(chunk, i - WIDTH / 2);
    return sum;
}

INLINE void correlate(vec sums[ROWS], const local vec* chunk, const FilterArgs* args) {
    UNROLL
    for (int y = 0; y < ROWS + HEIGHT - 1; ++y, chunk += STAGED_CHUNKS) {
        const vec across = SEPARABLE ? add_row((vec)0, chunk, args, 0) : (vec)0;
        UNROLL
        for (int i = 0; i < ROWS; ++i)
            if (y >= i && y - i < HEIGHT)
                sums[i] =
                    SEPARABLE ? sums[i] + COEFFICIENT(WIDTH + y - i) * across : add_row(sums[i], chunk, args, y - i);
    }
}

KERNEL void image_convolution(INPUT(src), OUTPUT(dst), SCALARS(FilterArgs args)) {
    local vec staged[STAGED_ROWS * STAGED_CHUNKS];
    uint tile = get_group_id(0);
    const int left = divmod(&tile, args.tiles_across) * FILTER_TILE_WIDTH;
    const int top = tile * FILTER_TILE_HEIGHT;

    for (int i = get_local_id(0); i < STAGED_ROWS * STAGED_CHUNKS; i += GROUP_SIZE)
        staged[i] = pixels_at(TENSOR(src), &args.src, top + i / STAGED_CHUNKS - HEIGHT / 2,
                              left + (i % STAGED_CHUNKS - 1) * VEC);
    barrier(CLK_LOCAL_MEM_FENCE);

    NO_UNROLL
    for (int i = get_local_id(0); i < FILTER_TILE_HEIGHT / ROWS * TILE_CHUNKS; i += GROUP_SIZE) {
        const int y = i / TILE_CHUNKS * ROWS, chunk = i % TILE_CHUNKS;
        vec sums[ROWS] = {(vec)0};
        correlate(sums, &staged[y * STAGED_CHUNKS + chunk + 1], &args);
        Coord place = {top + y, left + chunk * VEC, args.src.width - left - chunk * VEC};
        UNROLL
        for (int row = 0; row < ROWS; ++row, ++place.y)
            if (place.y < args.src.height)
                store_at(DST_TYPE, TENSOR(dst), args.dst, place, TO_VEC(divide_toward_zero(sums[row], args.scale)));
    }
}
