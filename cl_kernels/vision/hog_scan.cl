// Scores windows and appends the hits, in any order. The descriptor has its blocks innermost, so neighbouring windows
// read neighbouring floats and one weight. On a GPU, several work-items share the blocks of each window.
#include "args/hog.h"
#include "vision/image.h"

#define WINDOWS (GROUP_SIZE < HOG_WINDOWS_PER_GROUP ? GROUP_SIZE : HOG_WINDOWS_PER_GROUP)
#define SHARES (GROUP_SIZE / WINDOWS)

INLINE vec partial_score(SrcPtr descriptor, SrcPtr model, const HogScanArgs* args, Coord place, int share) {
    vec sum = 0;
    for (int block = share; block < args->y.blocks * args->x.blocks; block += SHARES) {
        const int y = block / args->x.blocks, x = block % args->x.blocks;
        const uint values = offset_of(args->descriptor, place.y, place.x) + y * args->y.descriptor_stride +
                            x * args->x.descriptor_stride;
        const uint weights = y * args->y.model_stride + x * args->x.model_stride;
        UNROLL_BY(4)
        for (int i = 0; i < args->values; ++i)
            sum += load(f32, model, weights + i * args->model_value_stride) *
                   load_strided(f32, descriptor, values + i * args->descriptor_value_stride, args->descriptor.step,
                                VEC == 1 ? 1 : place.count);
    }
    return sum;
}

/// The start and length of a window's box in the picture.
INLINE uint2 box_along(ScanAxis axis, Fixed32x64 scale, int window) {
    const uint start = rounded_product(scale, window * axis.window_stride);
    return (uint2)(start, min((uint)axis.size, axis.picture_size - start));
}

KERNEL void hog_scan(INPUT(descriptor), INPUT(model), OUTPUT(hits), OUTPUT(count), SCALARS(HogScanArgs args)) {
    local vec partial[SHARES][WINDOWS];
    const int seat = get_local_id(0) % WINDOWS, share = get_local_id(0) / WINDOWS;
    const uint index = get_group_id(0) * WINDOWS + seat;
    const Coord own = coord_in(args.windows, min(index, args.windows.count - 1));
    // The last vector of a row moves back to be whole.
    Coord place = own;
    place.x = max(min(own.x, args.windows.width - VEC), 0);
    place.count = args.windows.width - place.x;

    partial[share][seat] = partial_score(TENSOR(descriptor), TENSOR(model), &args, place, share);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (share > 0 || index >= args.windows.count)
        return;

    Lanes scores = {partial[0][seat]};
    for (int i = 1; i < SHARES; ++i)
        scores.whole += partial[i][seat];
    scores.whole += load(f32, TENSOR(model), args.bias_at);
    for (int i = own.x - place.x; i < min(place.count, VEC); ++i) {
        const float score = scores.lanes[i];
        if (score > args.threshold || (args.takes_equal && score == args.threshold)) {
            const uint2 box = box_along(args.y, args.scale, place.y) << 16 | box_along(args.x, args.scale, place.x + i);
            const Hit hit = {args.kind, score, box.s0, box.s1};
            ((global Hit*)TENSOR(hits))[atomic_inc((global uint*)TENSOR(count))] = hit;
        }
    }
}
