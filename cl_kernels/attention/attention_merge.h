// Joins the results of work-groups that have each attended to a share of the keys, as in Flash-Decoding.
#pragma once

#include "args/attention.h"
#include "vector.h"

// Their loads overlap.
#define SHARES_AT_ONCE 8

/// Four results of the query whose row in the first share is `row`.
INLINE void merge_quad(const AttentionArgs* args, global const float* row, uint column, DstPtr dst, uint dst_at) {
    float largest = -INFINITY, total = 0;
    float4 sum = 0;
    for (uint first = 0; first < args->splits.value; first += SHARES_AT_ONCE) {
        float4 statistics[SHARES_AT_ONCE], results[SHARES_AT_ONCE];
        EACH (i, SHARES_AT_ONCE) {
            global const float* const part = row + min(first + i, args->splits.value - 1) * args->split_stride;
            statistics[i] = *(global const float4*)(part + args->statistics_column);
            results[i] = *(global const float4*)(part + column);
        }
        float highest = largest;
        EACH (i, SHARES_AT_ONCE) {
            statistics[i].y = first + i < args->splits.value ? statistics[i].y : 0;
            highest = statistics[i].y != 0 ? fmax(highest, statistics[i].x) : highest;
        }
        const float rescale = largest == highest ? 1 : exp2((largest - highest) * statistics[0].z);
        largest = highest;
        total *= rescale;
        sum *= rescale;
        EACH (i, SHARES_AT_ONCE) {
            const float weight = statistics[i].y * exp2((statistics[i].x - highest) * statistics[i].z);
            total += statistics[i].y != 0 ? weight : 0;
            sum += statistics[i].y != 0 ? weight * results[i] : (float4)0;
        }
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
