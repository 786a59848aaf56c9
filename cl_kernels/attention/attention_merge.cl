// Joins the results of work-groups that have each attended to a share of the keys, as in Flash-Decoding.
#include "args/attention.h"
#include "vector.h"

KERNEL void attention_merge(INPUT(parts), OUTPUT(dst), SCALARS(MergeSplitsArgs args)) {
    uint row = get_global_id(0);
    if (row >= args.count)
        return;
    const uint column = divmod(&row, args.vectors) * VEC, pitch = args.statistics_column + 8;
    global const float* const first = (global const float*)TENSOR(parts) + row * pitch;
    float largest = -INFINITY;
    UNROLL_BY(8)
    for (uint split = 0; split < args.splits; ++split)
        largest = fmax(largest, first[split * args.split_stride + args.statistics_column]);

    float total = 0;
    vec sum = 0;
    UNROLL_BY(8)
    for (uint split = 0; split < args.splits; ++split) {
        global const float* const part = first + split * args.split_stride;
        const float4 statistics = *(global const float4*)(part + args.statistics_column);
        const vec results = *(global const vec*)(part + column);
        const float weight = statistics.y == 0 ? 0 : statistics.y * exp2((statistics.x - largest) * statistics.z);
        total += weight;
        sum += statistics.y == 0 ? (vec)0 : weight * results;
    }
    store_strided(DST_TYPE, TENSOR(dst), offsets_at(&args.rows, row).s0 + column * args.step.stride, args.step,
                  args.value_size - column, total == 0 ? (vec)args.without_keys : sum / total);
}
