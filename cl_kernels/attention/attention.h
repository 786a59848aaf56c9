// What the kernels of attention share. A work-group takes TILE_M queries of one head, and streams through the keys
// that they see with an online softmax: it keeps each query's largest score so far, and rescales its sums when that
// grows. The host may define MODIFIER, an expression of the scaled scores.
#pragma once

#include "args/attention.h"
#include "expression.h"
#include "fused.h"

#ifdef MERGED_TYPE
#include "attention/attention_merge.h"
#include "counter.h"

#define MERGE_PARAMETERS OUTPUT(merged), OUTPUT(counters),
/// The last of a head's work-groups to finish merges their results, which saves a launch.
#define MERGE_SPLITS(head, arrivals)                                                                                   \
    if (arrive_last((Counter)TENSOR(counters) + (head).index, args.splits.value * args.tiles.value, arrivals))         \
        for (uint quad = get_local_id(0); quad < args.queries * args.quads.value; quad += GROUP_SIZE)                  \
    merge_in_head(&args, TENSOR(dst), TENSOR(merged), (head).index, quad)
#else
#define MERGE_PARAMETERS
#define MERGE_SPLITS(head, arrivals)
#endif

#define ATTENTION_PARAMETERS                                                                                           \
    INPUT(q), INPUT(k), INPUT(v), INPUT(lengths), OUTPUT(dst), MERGE_PARAMETERS SCALARS(AttentionArgs args)
#define DECLARE_HEAD(head)                                                                                             \
    Head head = {TENSOR(q), TENSOR(k), TENSOR(v), TENSOR(dst), FUSED_TENSORS};                                         \
    find_head(&args, &head, IS_PRESENT(lengths), TENSOR(lengths))

#ifdef MODIFIER
#define HAS_MODIFIER 1
#else
#define HAS_MODIFIER 0
#endif

typedef struct {
    SrcPtr q, k, v;
    DstPtr dst;
    OperandTensors operands;
    uint index; ///< Among those of the whole batch.
    uint q_at, k_at, v_at, dst_at;
    uint4 operands_at;
    int length; ///< The keys in use.
    int2 share; ///< Those of them that are this work-group's.
    int first_query;
} Head;

INLINE void find_head(const AttentionArgs* args, Head* head, bool has_lengths, SrcPtr lengths) {
    // Under a causal mask the last tiles are the longest, so they start first. Otherwise a head's tiles share the
    // cache.
    uint batch = get_group_id(0), tile = 0;
    const uint split = SPLITS_KEYS ? divmod(&batch, args->splits) : 0;
    if (args->after > 0)
        tile = divmod(&batch, args->tiles);
    const uint own = divmod(&batch, args->heads);
    if (args->after == 0)
        tile = args->tiles.value - 1 - divmod(&batch, args->tiles);
    uint shared = own;
    divmod(&shared, args->group);

    head->q_at = batch * args->q.batch + own * args->q.head;
    head->k_at = batch * args->k.batch + shared * args->k.head;
    head->v_at = batch * args->v.batch + shared * args->v.head;
    head->dst_at = batch * args->dst.batch + own * args->dst.head + split * args->split_stride;
    head->index = batch * args->heads.value + own;
    head->operands_at = OPERAND_COUNT > 0 ? offsets_at(&args->operand_heads, head->index) : (uint4)0;
    griddepcontrol_wait();
    head->length =
        has_lengths ? clamp(((global const int*)lengths)[batch * args->lengths_stride], 0, args->keys) : args->keys;
    head->first_query = tile * TILE_M;
    head->share = (int2)(0, head->length);
    if (SPLITS_KEYS) { // The shares follow the length, not the capacity.
        const uint first = max(sub_sat(head->length - 1 - (args->queries - 1) * args->query_step, args->before), 0);
        const uint span = (((head->length - first) + 64 * args->splits.value - 1) / (64 * args->splits.value)) * 64;
        head->share = convert_int2(min(first + span * (uint2)(split, split + 1), (uint2)head->length));
    }
}

/// The first key that a query sees, and the one after the last.
INLINE int2 visible_keys(const AttentionArgs* args, const Head* head, int query) {
    const int position = head->length - 1 - max(args->queries - 1 - query, 0) * args->query_step;
    return (int2)(max(sub_sat(position, args->before), head->share.x),
                  clamp(add_sat(position + 1, args->after), 0, head->share.y));
}

/// What attention_merge.h needs to weigh a query's results: its weights are `exp2(unit (score - largest)) / total`.
INLINE void store_statistics(const AttentionArgs* args, const Head* head, int query, float largest, float total,
                             float unit) {
    if (SPLITS_KEYS && query < args->queries)
        *(global float4*)((global float*)head->dst + head->dst_at + query * args->dst.row + args->statistics_column) =
            (float4)(largest, total, unit, 0);
}

/// Those that any query of the tile sees.
INLINE int2 keys_of_tile(const AttentionArgs* args, const Head* head) {
    return (int2)(visible_keys(args, head, head->first_query).x,
                  visible_keys(args, head, add_sat(head->first_query, TILE_M - 1)).y);
}

/// From products of q and k. The lanes are `step` queries and keys apart, and the first `count` exist.
INLINE vec scores_of(const AttentionArgs* args, const Head* head, vec products, uint query, uint key, uint2 step,
                     int count) {
    const vec x = args->scale * products;
#if HAS_MODIFIER
    const uint* const constants = args->constants;
    const uint starts[] = {head->operands_at.s0, head->operands_at.s1, head->operands_at.s2, head->operands_at.s3};
    Operand operands[OPERAND_COUNT + 1];
    UNROLL
    for (int i = 0; i < OPERAND_COUNT; ++i) {
        const uint query_stride = SAME_FOR_ALL_QUERIES >> i & 1 ? 0 : args->query_strides[i];
        operands[i].tensor = head->operands.all[i];
        operands[i].at = count > 0 ? starts[i] + query * query_stride + key * args->key_strides[i] : 0;
        operands[i].lanes.stride = step.x * query_stride + step.y * args->key_strides[i];
        operands[i].lanes.dense = operands[i].is_whole = false;
    }
    MODIFIER
#else
    return x;
#endif
}

/// What the exponentials of a query's scores are relative to, given the largest so far.
#define REFERENCE(T, largest) ((largest) == -INFINITY ? (T)0 : (largest))

INLINE float one_score(const AttentionArgs* args, const Head* head, uint query, uint key) {
    float product = 0;
    NO_UNROLL
    for (int i = 0; i < args->size; ++i)
        product += load(Q_TYPE, head->q, head->q_at + query * args->q.row + i * args->q.column.stride) *
                   load(K_TYPE, head->k, head->k_at + key * args->k.row + i * args->k.column.stride);
    Lanes score;
    score.whole = scores_of(args, head, product, query, key, 0, 1);
    return score.lanes[0];
}

/// Stores results of one query by the definition: of the eight from `column` on, those `wanted` has a bit for.
/// The kernels multiply hidden values by a weight of 0, so
/// a NaN among those spoils their sums. They leave whatever is not finite to this, and so also a query with no keys.
INLINE void attend_directly(const AttentionArgs* args, const Head* head, uint query, int column, uint wanted) {
    const int2 keys = visible_keys(args, head, query);
    wanted &= (1 << clamp(args->value_size - column, 0, 8)) - 1;
    float largest = -INFINITY, total = 0, sums[8] = {0};
    NO_UNROLL
    for (int pass = 0; pass < 2; ++pass) {
        NO_UNROLL
        for (int key = keys.x; key < keys.y; ++key) {
            const float score = one_score(args, head, query, key);
            largest = fmax(largest, score);
            if (pass == 0 || score == -INFINITY)
                continue;
            const float weight = exp(score - largest);
            const uint at = head->v_at + key * args->v.row + column * args->v.column.stride;
            total += weight;
            UNROLL_LANES
            for (int i = 0; i < 8; ++i)
                sums[i] += wanted >> i & 1 ? weight * load(V_TYPE, head->v, at + i * args->v.column.stride) : 0;
        }
    }
    UNROLL_LANES
    for (int i = 0; i < 8; ++i)
        if (wanted >> i & 1)
            store(DST_TYPE, head->dst, head->dst_at + query * args->dst.row + (column + i) * args->dst.column.stride,
                  total == 0 ? args->without_keys : sums[i] / total);
}
