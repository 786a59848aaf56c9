// Joins the results of work-groups that have each attended to a share of the keys, as in Flash-Decoding.
#pragma once

#include "args/attention.h"
#include "vector.h"

/// Four results of the query whose row in the first share is `row`. One pass lets all the loads overlap.
INLINE void merge_quad(const AttentionArgs* args, global const float* row, uint column, DstPtr dst, uint dst_at) {
    float largest = -INFINITY, total = 0;
    float4 sum = 0;
    UNROLL_BY(16)
    for (uint split = 0; split < args->splits.value; ++split) {
        global const float* const part = row + split * args->split_stride;
        const float4 statistics = *(global const float4*)(part + args->statistics_column);
        const float4 results = *(global const float4*)(part + column);
        const bool has_keys = statistics.y != 0;
        const float highest = has_keys ? fmax(largest, statistics.x) : largest;
        const float rescale = largest == highest ? 1 : exp2((largest - highest) * statistics.z);
        const float weight = has_keys ? statistics.y * exp2((statistics.x - highest) * statistics.z) : 0;
        largest = highest;
        total = total * rescale + weight;
        sum = sum * rescale + (has_keys ? weight * results : (float4)0);
    }
    const float4 quad = total == 0 ? (float4)args->without_keys : sum / total;
    const float values[] = {quad.x, quad.y, quad.z, quad.w};
    EACH (i, 4) {
        if (column + i < args->value_size)
            store(MERGED_TYPE, dst, dst_at + (column + i) * args->merged.column.stride, values[i]);
    }
}

/// The quad of a head's results that has this `index`.
INLINE void merge_in_head(const AttentionArgs* args, SrcPtr parts, DstPtr dst, uint head, uint index) {
    const uint column = divmod(&index, args->quads) * 4, own = divmod(&head, args->heads);
    const HeadLayout from = args->dst, to = args->merged;
    merge_quad(args, (global const float*)parts + head * from.batch + own * from.head + index * from.row, column, dst,
               head * to.batch + own * to.head + index * to.row);
}
