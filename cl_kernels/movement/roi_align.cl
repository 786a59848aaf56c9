// A work-item pools one bin of one channel, or on a CPU of all.
#include "movement/interpolate.h"

/// Along one side of a bin, there are `all` of them `step` apart. Only `count`, from `first` on, may be in the picture.
typedef struct {
    float start, step, all, first;
    int count;
} Samples;

INLINE Samples samples_of(const RoiAlignArgs* args, float from, float to, int bin, int bins, int size) {
    const float shift = args->aligned ? 0.5f : 0;
    const float start = from * args->spatial_scale - shift, length = to * args->spatial_scale - shift - start;
    const float side = quotient(args->aligned ? length : fmax(length, 1), bins);
    const bool is_fixed = args->sampling_ratio > 0;
    const float all = is_fixed ? args->sampling_ratio : ceil(side), step = quotient(side, all),
                origin = start + bin * side;
    // Several of them are over half a pixel apart, which bounds the work however large a region is.
    const float first = is_fixed ? 0 : fmax(floor((-1 - origin) / step) - 1, 0);
    const Samples samples = {origin, step, all, first,
                             all - first >= 1 ? fmin(all - first, is_fixed ? all : 2 * size + 8) : 0};
    return samples;
}

/// False for one outside the picture.
INLINE bool find_sample(const Samples* samples, int index, int size, int2* pixels, float* fraction) {
    const float x = samples->start + (samples->first + index + 0.5f) * samples->step;
    const float inside = fmin(fmax(x, 0), size - 1);
    *pixels = min((int)inside + (int2)(0, 1), (int2)(size - 1));
    *fraction = inside - floor(inside);
    return x >= -1 && x <= size;
}

KERNEL void roi_align(INPUT(src), INPUT(rois), INPUT(indices), OUTPUT(dst), SCALARS(RoiAlignArgs args)) {
    if (get_global_id(0) >= args.count)
        return;
    const uint4 at = offsets_at(&args.elements, get_global_id(0));
    const ulong picture = load_index(INDEX_TYPE, TENSOR(indices), at.s2 * args.index_stride);
    float corners[4];
    EACH (i, 4)
        corners[i] = load(ROI_TYPE, TENSOR(rois), at.s2 * args.roi_strides[0] + i * args.roi_strides[1]);
    uint row = at.s3;
    const uint column = divmod(&row, args.bin_columns);
    const Samples across = samples_of(&args, corners[0], corners[2], column, args.bin_columns.value, args.width);
    const Samples down = samples_of(&args, corners[1], corners[3], row, args.bin_rows, args.height);

    EACH_CHANNEL (channel, args.channels) {
        vec sum = 0, greatest = -INFINITY;
        float taken = 0;
        for (int i = 0; i < down.count && picture < args.pictures; ++i)
            for (int j = 0; j < across.count; ++j) {
                int2 ys, xs;
                float y, x;
                if (!find_sample(&down, i, args.height, &ys, &y) || !find_sample(&across, j, args.width, &xs, &x))
                    continue;
                ++taken;
                EACH (corner, 4) {
                    const uint offset =
                        image_offset(args.src, picture, 0, corner / 2 ? ys.y : ys.x, corner % 2 ? xs.y : xs.x);
                    const vec term = (corner / 2 ? y : 1 - y) * (corner % 2 ? x : 1 - x) *
                                     load_channels(TENSOR(src), at.s1 + offset, &args.channels, channel);
                    sum += term;
                    greatest = fmax(greatest, term);
                }
            }
        const float all = down.all * across.all;
        store_channels(TENSOR(dst), at.s0, &args.channels, channel,
                       taken == 0        ? (vec)0
                       : !args.takes_max ? sum / all
                       : taken < all     ? fmax(greatest, (vec)0)
                                         : greatest);
    }
}
