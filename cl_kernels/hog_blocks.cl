// Gathers each block from the histograms of its cells and normalizes it. Lanes are neighbouring blocks.
#include "args/hog.h"
#include "image.h"

#define FOR_EACH_VALUE(args)                                                                                           \
    for (int outer = 0; outer < (args)->sizes[0]; ++outer)                                                             \
        for (int inner = 0; inner < (args)->sizes[1]; ++inner)                                                         \
            for (int bin = 0; bin < (args)->sizes[2]; ++bin)

INLINE vec value_of(Source histograms, const HogBlocksArgs* args, Place place, int outer, int inner, int bin) {
    const uint within = outer * args->strides[0] + inner * args->strides[1] + bin * args->strides[2];
    return gather(f32, histograms, offset_of(args->histograms, place.y, place.x) + within, args->histograms.step,
                  VEC == 1 ? 1 : place.count);
}

KERNEL void hog_blocks(INPUT(histograms), OUTPUT(dst), const HogBlocksArgs args) {
    if (get_global_id(0) >= args.blocks.count)
        return;
    const Place place = place_in(args.blocks, get_global_id(0));

    vec sum = 0;
    FOR_EACH_VALUE(&args) {
        const vec value = value_of(TENSOR(histograms), &args, place, outer, inner, bin);
        sum += args.norm == HOG_L1 ? value : value * value;
    }
    const vec scale = 1 / (sqrt(sum) + 0.1f * (args.sizes[0] * args.sizes[1] * args.sizes[2]));

    const vec clip = args.norm == HOG_L2HYS ? args.clip : INFINITY;
    vec rescale = 1;
    if (args.norm == HOG_L2HYS) {
        sum = 0;
        FOR_EACH_VALUE(&args) {
            const vec value = min(scale * value_of(TENSOR(histograms), &args, place, outer, inner, bin), clip);
            sum += value * value;
        }
        rescale = 1 / (sqrt(sum) + 0.001f);
    }

    uint at = offset_of(args.dst, place.y, place.x);
    FOR_EACH_VALUE(&args) {
        const vec value = min(scale * value_of(TENSOR(histograms), &args, place, outer, inner, bin), clip);
        scatter(f32, TENSOR(dst), at, args.dst.step, VEC == 1 ? 1 : place.count, rescale * value);
        at += args.dst_value_stride;
    }
}
