// Pooling, one output vector per work-item, with lanes along the channels. Work-items follow the order of dst in
// memory. SIDE, unless 0, is the side of a square window: its loops then unroll, and all its loads are in flight at
// once. With TAKES_PIXELS, for CPUs, a work-group of one has all the channels of a pixel.
#include "args/pool2d.h"
#include "quantize.h"

enum { pool_max, pool_avg, pool_l2 };

typedef VECTOR_OF(int) Indices;

// PoCL unrolls no loop unasked.
#if SIDE && TAKES_PIXELS
#define UNROLL_WINDOW UNROLL
#else
#define UNROLL_WINDOW
#endif

/// The taps from `begin` up to `end` fall inside the input.
typedef struct {
    int start, begin, end, padded_count;
} Taps;

/// How many taps lie before `limit`.
INLINE int taps_before(WindowAxis axis, int start, int limit) {
    const int distance = limit - start;
    return distance <= 0 ? 0
                         : min(axis.dilation == 1 ? distance : (distance - 1) / axis.dilation + 1, axis.kernel_size);
}

INLINE Taps taps_of(WindowAxis axis, uint output) {
    const int start = window_start(axis, output);
    const Taps taps = {start, taps_before(axis, start, 0), taps_before(axis, start, axis.input),
                       taps_before(axis, start, axis.input + axis.pad_after)};
    return taps;
}

// A select that passes a NaN on takes a CPU several instructions, each waiting for the last. So it looks for one apart.
#define NANS_APART (CPU_VARIANT && KIND == pool_max && !WITH_INDICES)

INLINE vec absorb(vec pooled, vec value) {
    switch (KIND) {
    case pool_max: return value > pooled || (!NANS_APART && isnan(value)) ? value : pooled;
    case pool_avg: return pooled + value;
    default: return pooled + value * value;
    }
}

/// A power of two near the largest magnitude. In that unit no square leaves the range of f32.
INLINE vec unit_of_window(const Pool2dArgs* args, SrcPtr src, uint image, uint channel, Taps rows, Taps columns) {
    vec peak = FLT_MIN;
    for (int ky = rows.begin; ky < rows.end; ++ky)
        for (int kx = columns.begin; kx < columns.end; ++kx) {
            const uint y = rows.start + ky * args->y.dilation, x = columns.start + kx * args->x.dilation;
            peak = fmax(peak, fabs(load_vec(SRC_TYPE, src, image_offset(args->src, image, channel, y, x))));
        }
    return VECTOR_OF(as_float)(VECTOR_OF(as_uint)(fmin(peak, 0x1p100f)) & 0x7F800000U);
}

/// With `interior`, a constant, the window meets no padding.
INLINE void pool_vector(const Pool2dArgs* args, SrcPtr src, DstPtr dst, DstPtr indices, uint image, uint channel,
                        uint out_y, uint out_x, bool interior) {
    const Taps rows = taps_of(args->y, out_y), columns = taps_of(args->x, out_x);
    const vec nothing = KIND == pool_max ? -INFINITY : 0;
    const QuantParams unscaled = {1, args->src_params.zero_point}; // Sums of whole numbers are exact.
    const vec unit = KIND == pool_l2 ? unit_of_window(args, src, image, channel, rows, columns) : (vec)1;
    vec pooled = nothing;
    Indices winners = -1, largest_bits = 0;
    UNROLL_WINDOW
    for (int ky = SIDE ? 0 : rows.begin; ky < (SIDE ? SIDE : rows.end); ++ky) {
        // Sums go row by row, which keeps the rounding error of a large window small.
        vec row = KIND == pool_max ? pooled : nothing;
        UNROLL_WINDOW
        for (int kx = SIDE ? 0 : columns.begin; kx < (SIDE ? SIDE : columns.end); ++kx) {
            const uint y = rows.start + ky * args->y.dilation;
            const uint x = columns.start + kx * args->x.dilation;
            const bool inside = interior | (is_inside(args->y, y) & is_inside(args->x, x));
            const uint at = image_offset(args->src, image, channel, y, x);
            if (interior && SIDE && ky >= SIDE - 2 && kx >= SIDE - 2) // The taps that the windows before did not have.
                prefetch_line(address_of(SRC_TYPE, src, at) + PREFETCH_DISTANCE);
            const vec value = inside ? dequantize(SRC_TYPE, load_vec(SRC_TYPE, src, at), unscaled) : nothing;
            if (WITH_INDICES && inside)
                winners = winners < 0 || (!isnan(row) && !(value <= row)) ? (Indices)(y * args->x.input + x) : winners;
            row = absorb(row, KIND == pool_l2 ? value * (1 / unit) : value);
            const Indices bits = VECTOR_OF(as_int)(value) & INT_MAX;
            largest_bits = bits > largest_bits ? bits : largest_bits;
        }
        pooled = KIND == pool_max ? row : pooled + row;
    }

    if (NANS_APART)
        pooled = largest_bits > as_int(INFINITY) ? (vec)NAN : pooled;
    if (KIND != pool_max) {
        const float count = args->count_include_pad ? (float)rows.padded_count * columns.padded_count
                                                    : (float)(rows.end - rows.begin) * (columns.end - columns.begin);
        pooled = is_float(DST_TYPE) ? pooled / max(count, 1.0f) : div_rn(pooled, max(count, 1.0f));
    }
    if (!is_float(DST_TYPE))
        pooled = quantize_to(DST_TYPE, pooled * args->src_params.scale, args->dst_params);
    store_vec(DST_TYPE, dst, image_offset(args->dst, image, channel, out_y, out_x),
              KIND == pool_l2 ? sqrt(pooled) * unit : pooled);

    if (WITH_INDICES) {
        const union {
            Indices whole;
            int lanes[VEC];
        } in_plane = {winners};
        UNROLL
        for (int i = 0; i < VEC; ++i) {
            const long plane = (long)(image * args->vectors.value * VEC + channel + i) * args->y.input * args->x.input;
            ((global long*)indices)[image_offset(args->indices, image, channel + i, out_y, out_x)] =
                in_plane.lanes[i] < 0 ? -1 : plane + in_plane.lanes[i];
        }
    }
}

INLINE bool is_whole(WindowAxis axis, uint output) {
    const Taps taps = taps_of(axis, output);
    return taps.end - taps.begin == axis.kernel_size;
}

KERNEL void pool2d(INPUT(src), OUTPUT(dst), OUTPUT(indices), SCALARS(Pool2dArgs args)) {
    uint image = get_global_id(0);
#if TAKES_PIXELS
    const uint out_x = divmod(&image, args.width), out_y = divmod(&image, args.height),
               channels = args.vectors.value * VEC;
    if (is_whole(args.y, out_y) && is_whole(args.x, out_x))
        for (uint channel = 0; channel < channels; channel += VEC)
            pool_vector(&args, TENSOR(src), TENSOR(dst), TENSOR(indices), image, channel, out_y, out_x, true);
    else
        for (uint channel = 0; channel < channels; channel += VEC)
            pool_vector(&args, TENSOR(src), TENSOR(dst), TENSOR(indices), image, channel, out_y, out_x, false);
#else
    if (image >= args.count)
        return;
    uint channel = args.channels_innermost ? divmod(&image, args.vectors) * VEC : 0;
    const uint out_x = divmod(&image, args.width);
    const uint out_y = divmod(&image, args.height);
    if (!args.channels_innermost)
        channel = divmod(&image, args.vectors) * VEC;
    pool_vector(&args, TENSOR(src), TENSOR(dst), TENSOR(indices), image, channel, out_y, out_x, false);
#endif
}
