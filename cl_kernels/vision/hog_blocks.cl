// Gathers each block from the histograms of its cells and normalizes it. Lanes are neighbouring blocks.
// With SHARED, a work-group takes one block, and its work-items take turns at the outer cells.
#include "args/hog.h"
#include "vision/image.h"

typedef vec ReduceValue;

INLINE void combine(int what, vec* a, vec b) { *a += b; }

#include "all_reduce.h"

#define TEAM (SHARED ? GROUP_SIZE : 1)
#define MEMBER (SHARED ? get_local_id(0) : 0)
#define TOTAL(pass, sum) (SHARED ? team_all_reduce(whole_group(), pass, temp_storage, sum) : (sum))

#define FOR_EACH_VALUE(args)                                                                                           \
    for (int outer = MEMBER; outer < (args)->sizes[0]; outer += TEAM)                                                  \
        for (int inner = 0; inner < (args)->sizes[1]; ++inner)                                                         \
            for (int bin = 0; bin < (args)->sizes[2]; ++bin)

INLINE vec value_of(SrcPtr histograms, const HogBlocksArgs* args, Coord place, int outer, int inner, int bin) {
    const uint within = outer * args->strides[0] + inner * args->strides[1] + bin * args->strides[2];
    return load_strided(f32, histograms, offset_of(args->histograms, place.y, place.x) + within, args->histograms.step,
                        VEC == 1 ? 1 : place.count);
}

KERNEL void hog_blocks(INPUT(histograms), OUTPUT(dst), SCALARS(HogBlocksArgs args)) {
    local vec temp_storage[2 * TEAM];
    const uint block = SHARED ? get_group_id(0) : get_global_id(0);
    if (!SHARED && block >= args.blocks.count)
        return;
    const Coord place = coord_in(args.blocks, block);

    vec sum = 0;
    FOR_EACH_VALUE(&args) {
        const vec value = value_of(TENSOR(histograms), &args, place, outer, inner, bin);
        sum += args.norm == HOG_L1 ? value : value * value;
    }
    const vec scale = 1 / (sqrt(TOTAL(0, sum)) + 0.1f * (args.sizes[0] * args.sizes[1] * args.sizes[2]));

    const vec clip = args.norm == HOG_L2HYS ? args.clip : INFINITY;
    vec rescale = 1;
    if (args.norm == HOG_L2HYS) {
        sum = 0;
        FOR_EACH_VALUE(&args) {
            const vec value = min(scale * value_of(TENSOR(histograms), &args, place, outer, inner, bin), clip);
            sum += value * value;
        }
        rescale = 1 / (sqrt(TOTAL(1, sum)) + 0.001f);
    }

    const uint first = offset_of(args.dst, place.y, place.x);
    FOR_EACH_VALUE(&args) {
        const vec value = min(scale * value_of(TENSOR(histograms), &args, place, outer, inner, bin), clip);
        const uint at = first + ((outer * args.sizes[1] + inner) * args.sizes[2] + bin) * args.dst_value_stride;
        store_strided(f32, TENSOR(dst), at, args.dst.step, VEC == 1 ? 1 : place.count, rescale * value);
    }
}
