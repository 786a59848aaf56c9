// Joins the results of work-groups that have each attended to a share of the keys, as in Flash-Decoding.
#pragma once

#include "args/attention.h"
#include "vector.h"

// Their loads overlap.
#ifndef SHARES_AT_ONCE
#define SHARES_AT_ONCE 8
#endif

/// Four results of a query, over some of the shares. `unit` turns a difference of scores into a power of two.
typedef struct {
    float largest, total, unit;
    float4 sum;
} MergedQuad;

/// Where a quad is in the first share, and in dst.
typedef struct {
    uint row_at, column, dst_at;
} QuadPlace;

INLINE QuadPlace place_of_quad(const AttentionArgs* args, uint head, uint index) {
    const uint column = divmod(&index, args->quads) * 4, own = divmod(&head, args->heads);
    const HeadLayout from = args->dst, to = args->merged;
    const QuadPlace place = {head * from.batch + own * from.head + index * from.row, column,
                             head * to.batch + own * to.head + index * to.row};
    return place;
}

INLINE void raise_largest(MergedQuad* quad, float highest) {
    const float rescale =
        quad->largest == highest || quad->total == 0 ? 1 : exp2((quad->largest - highest) * quad->unit);
    quad->largest = highest;
    quad->total *= rescale;
    quad->sum *= rescale;
}

/// The shares of one `member` of a team, who take turns.
INLINE void merge_shares(const AttentionArgs* args, SrcPtr parts, QuadPlace place, uint member, uint team,
                         MergedQuad* quad) {
    global const float* const row = (global const float*)parts + place.row_at;
    quad->largest = -INFINITY;
    quad->total = quad->unit = 0;
    quad->sum = 0;
    for (uint first = member * SHARES_AT_ONCE; first < args->splits.value; first += team * SHARES_AT_ONCE) {
        float4 statistics[SHARES_AT_ONCE], results[SHARES_AT_ONCE];
        EACH (i, SHARES_AT_ONCE) {
            global const float* const part = row + min(first + i, args->splits.value - 1) * args->split_stride;
            statistics[i] = *(global const float4*)(part + args->statistics_column);
            results[i] = *(global const float4*)(part + place.column);
        }
        float highest = quad->largest;
        EACH (i, SHARES_AT_ONCE) {
            statistics[i].y = first + i < args->splits.value ? statistics[i].y : 0;
            highest = statistics[i].y != 0 ? fmax(highest, statistics[i].x) : highest;
        }
        quad->unit = statistics[0].z;
        raise_largest(quad, highest);
        EACH (i, SHARES_AT_ONCE) {
            const float weight = statistics[i].y * exp2((statistics[i].x - highest) * statistics[i].z);
            quad->total += statistics[i].y != 0 ? weight : 0;
            quad->sum += statistics[i].y != 0 ? weight * results[i] : (float4)0;
        }
    }
}

INLINE void store_quad(const AttentionArgs* args, DstPtr dst, QuadPlace place, const MergedQuad* quad) {
    const float4 results = quad->total == 0 ? (float4)args->without_keys : quad->sum / quad->total;
    const float values[] = {results.x, results.y, results.z, results.w};
    EACH (i, 4) {
        if (place.column + i < args->value_size)
            store(MERGED_TYPE, dst, place.dst_at + (place.column + i) * args->merged.column.stride, values[i]);
    }
}

/// The quad of a head's results that has this `index`, by one work-item.
INLINE void merge_in_head(const AttentionArgs* args, SrcPtr parts, DstPtr dst, uint head, uint index) {
    const QuadPlace place = place_of_quad(args, head, index);
    MergedQuad quad;
    merge_shares(args, parts, place, 0, 1, &quad);
    store_quad(args, dst, place, &quad);
}
