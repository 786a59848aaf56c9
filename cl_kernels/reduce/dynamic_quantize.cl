// Work-groups find the range of their shares. Then each joins all of those for itself, which saves a launch. To save
// another, each finds the whole range of a small tensor.
#include "args/dynamic_quantize.h"
#include "quantize.h"

/// The greatest of the values' negatives, and of the values.
typedef float2 ReduceValue;
INLINE void combine(int what, float2* total, float2 other) { *total = fmax(*total, other); }
#include "all_reduce.h"

/// A CPU's work-items take runs of vectors, and a GPU's take turns.
#define EACH_VECTOR(index, count)                                                                                      \
    const uint share = CPU_VARIANT ? ((count) + get_num_groups(0) - 1) / get_num_groups(0) : 1;                        \
    const uint end = CPU_VARIANT ? min((uint)(get_global_id(0) + 1) * share, (count)) : (count);                       \
    for (uint index = get_global_id(0) * share; index < end; index += CPU_VARIANT ? 1 : get_global_size(0))

/// That of `index`. A CPU's is mostly the next along the same line.
INLINE Chunk next_chunk(const IterSpace* space, Chunk last, uint index) {
    const LaneStride* steps = space->steps;
    const Chunk along = {last.at + VEC * (uint4)(steps[0].stride, steps[1].stride, steps[2].stride, 0),
                         last.count - VEC};
    return CPU_VARIANT && along.count > 0 ? along : chunk_at(space, index, VEC);
}

// Loads of one work-item.
#define IN_FLIGHT (CPU_VARIANT ? 1 : 64 / VEC)

typedef struct {
    Lanes lowest, highest;
} LaneRanges;

INLINE void widen(LaneRanges* ranges, vec x) {
    ranges->lowest.whole = x < ranges->lowest.whole ? x : ranges->lowest.whole;
    ranges->highest.whole = x > ranges->highest.whole ? x : ranges->highest.whole;
}

INLINE float2 join_lanes(const LaneRanges* ranges) {
    float2 range = 0;
    EACH (i, VEC)
        combine(0, &range, (float2)(-ranges->lowest.lanes[i], ranges->highest.lanes[i]));
    return range;
}

KERNEL void find_ranges(INPUT(src), OUTPUT(ranges), SCALARS(DynamicQuantizeArgs args)) {
    local float2 temp_storage[GROUP_SIZE];
    LaneRanges own = {{(vec)0}, {(vec)0}};
    Chunk chunk = {0};
    EACH_VECTOR(index, args.space.count) {
        chunk = next_chunk(&args.space, chunk, index);
        widen(&own, load_strided(SRC_TYPE, TENSOR(src), chunk.at.s0, args.space.steps[0], chunk.count));
    }
    const float2 range = team_all_reduce(whole_group(), 0, temp_storage, join_lanes(&own));
    if (get_local_id(0) == 0)
        ((global float2*)TENSOR(ranges))[get_group_id(0)] = range;
}

INLINE void quantize_share(const IterSpace* space, float2 range, SrcPtr src, DstPtr dst, DstPtr scale_at,
                           DstPtr zero_point_at, DstPtr centered) {
    const Lanes scale = {range.x + range.y == 0 ? (vec)1 : div_rn(range.x + range.y, 255)};
    const Lanes zero_point = {fmin(quantize(range.x, scale.whole, 0), 255)};
    if (get_global_id(0) == 0) {
        store(f32, scale_at, 0, scale.lanes[0]);
        store(u8, zero_point_at, 0, zero_point.lanes[0]);
    }
    Chunk chunk = {0};
    EACH_VECTOR(index, space->count) {
        chunk = next_chunk(space, chunk, index);
        const vec x = load_strided(SRC_TYPE, src, chunk.at.s0, space->steps[0], chunk.count);
        const vec codes = quantize(x, scale.whole, zero_point.whole);
        store_strided(u8, dst, chunk.at.s1, space->steps[1], chunk.count, codes);
        if (HAS_CENTERED)
            store_strided(CENTERED_TYPE, centered, chunk.at.s2, space->steps[2], chunk.count,
                          fmin(fmax(codes, (vec)0), (vec)255) - zero_point.whole);
    }
}

KERNEL void quantize_by_ranges(INPUT(src), INPUT(ranges), OUTPUT(dst), OUTPUT(scale), OUTPUT(zero_point),
                               OUTPUT(centered), SCALARS(DynamicQuantizeArgs args)) {
    local float2 temp_storage[GROUP_SIZE];
    float2 range = 0;
    for (uint part = get_local_id(0); part < args.parts; part += GROUP_SIZE)
        combine(0, &range, ((global const float2*)TENSOR(ranges))[part]);
    quantize_share(&args.space, team_all_reduce(whole_group(), 0, temp_storage, range), TENSOR(src), TENSOR(dst),
                   TENSOR(scale), TENSOR(zero_point), TENSOR(centered));
}

// Src is a run of whole vectors. The registers that hold its loads would cost the kernel above its occupancy.
KERNEL void quantize_by_own_range(INPUT(src), OUTPUT(dst), OUTPUT(scale), OUTPUT(zero_point), OUTPUT(centered),
                                  SCALARS(DynamicQuantizeArgs args)) {
    local float2 temp_storage[GROUP_SIZE];
    LaneRanges own = {{(vec)0}, {(vec)0}};
    for (uint first = get_local_id(0); first < args.space.count; first += IN_FLIGHT * GROUP_SIZE) {
        vec held[IN_FLIGHT];
        EACH (i, IN_FLIGHT) {
            held[i] = load_vec(SRC_TYPE, TENSOR(src), min(first + i * GROUP_SIZE, args.space.count - 1) * VEC);
        }
        EACH (i, IN_FLIGHT) {
            widen(&own, held[i]);
        }
    }
    quantize_share(&args.space, team_all_reduce(whole_group(), 0, temp_storage, join_lanes(&own)), TENSOR(src),
                   TENSOR(dst), TENSOR(scale), TENSOR(zero_point), TENSOR(centered));
}
