// A work-item stages a tile and its margin, border and all, and then makes NR vectors of a row at a time. A separable
// matrix is applied down first, and then across.
#include "vision/image_convolution.h"

#define NR 4

typedef CONCAT(unaligned_, SCALAR) UnalignedVec;

INLINE void stage_row(SrcPtr pixels, const Picture* picture, int y, int left, local vec* staged) {
    if (picture->rows.step.dense && (uint)y < picture->height && left >= 0 &&
        left <= picture->width - STAGED_CHUNKS * VEC) {
        const SrcPtr first = pixels + offset_of(picture->rows, y, left);
        EACH (i, STAGED_CHUNKS)
            staged[i] = load_vec(u8, first, i * VEC);
        EACH (line, FILTER_TILE_WIDTH / CACHE_LINE) // Of the next tile.
            prefetch_line(first + STAGED_CHUNKS * VEC + (line + 1) * CACHE_LINE);
        return;
    }
    NO_UNROLL
    for (int i = 0; i < STAGED_CHUNKS; ++i)
        staged[i] = pixels_at(pixels, picture, y, left + i * VEC);
}

/// Adds one row of the matrix times the pixels round NR vectors from `*chunk` on.
INLINE void add_row(vec sums[NR], const local vec* chunk, const FilterArgs* args, int row) {
    EACH (i, WIDTH)
        EACH (j, NR)
            sums[j] += COEFFICIENT(row * WIDTH + i) *
                       *(const local UnalignedVec*)((const local scalar_t*)(chunk + j) + i - WIDTH / 2);
}

/// The first row becomes the column of the matrix times all.
INLINE void apply_column(local vec* rows, const FilterArgs* args) {
    UNROLL_BY(2)
    for (size_t i = 0; i < STAGED_CHUNKS; ++i) {
        vec sum = 0;
        EACH (y, HEIGHT)
            sum += COEFFICIENT(WIDTH + y) * rows[y * STAGED_CHUNKS + i];
        rows[i] = sum;
    }
}

/// To saturate integers takes a fraction of the time that floats do.
INLINE void store_pixels(DstPtr dst, const Rows* rows, Coord place, VECTOR_OF(int) values) {
    const VECTOR_OF(int) lowest = DST_TYPE == u8 ? 0 : SHRT_MIN, highest = DST_TYPE == u8 ? UCHAR_MAX : SHRT_MAX;
    values = min(max(values, lowest), highest);
    if (!rows->step.dense || place.count < VEC)
        store_at(DST_TYPE, dst, *rows, place, TO_VEC(values));
    else if (DST_TYPE == u8)
        write_uchar(dst, offset_of(*rows, place.y, place.x), VECTOR_OF(convert_uchar)(values));
    else
        write_short(dst, offset_of(*rows, place.y, place.x), VECTOR_OF(convert_short)(values));
}

KERNEL void image_convolution_cpu(INPUT(src), OUTPUT(dst), SCALARS(FilterArgs args)) {
    local vec staged[STAGED_ROWS * STAGED_CHUNKS];
    uint tile = get_group_id(0);
    const int left = divmod(&tile, args.tiles_across) * FILTER_TILE_WIDTH;
    const int top = tile * FILTER_TILE_HEIGHT, rows = min(args.src.height - top, (int)FILTER_TILE_HEIGHT);

    NO_UNROLL
    for (int y = 0; y < rows + HEIGHT - 1; ++y)
        stage_row(TENSOR(src), &args.src, top + y - HEIGHT / 2, left - VEC, staged + y * STAGED_CHUNKS);
    if (SEPARABLE)
        for (int y = 0; y < rows; ++y)
            apply_column(staged + y * STAGED_CHUNKS, &args);

    NO_UNROLL
    for (int i = 0; i < rows * TILE_CHUNKS; i += NR) {
        const int y = i / TILE_CHUNKS, chunk = i % TILE_CHUNKS;
        vec sums[NR] = {(vec)0};
        NO_UNROLL
        for (int row = 0; row < (SEPARABLE ? 1 : HEIGHT); ++row)
            add_row(sums, &staged[(y + row) * STAGED_CHUNKS + chunk + 1], &args, row);
        EACH (j, NR) {
            const Coord place = {top + y, left + (chunk + j) * VEC, args.src.width - left - (chunk + j) * VEC};
            store_pixels(TENSOR(dst), &args.dst, place, divide_toward_zero(sums[j], args.scale));
        }
    }
}
