// Attention on tensor cores, pipelined as in FlashAttention-3: a step multiplies its own keys and the last step's
// values, and takes the softmax of the first product while the second is under way. So a stage holds those two, and
// copies run ahead round a ring of STAGES.
#include "attention/attention_tensor.h"

#define STAGES_AT BYTES_OF(TILE_M, QK_WIDTH)
#define KEYS_BYTES BYTES_OF(TILE_N, QK_WIDTH)
#define STAGE_BYTES (KEYS_BYTES + BYTES_OF(TILE_N, V_WIDTH))
#define STAGES_END (STAGES_AT + STAGES * STAGE_BYTES)
// At the end the results pass through the same memory, to leave it in whole vectors.
#define RESULTS_PITCH (V_WIDTH + 8)
#define RESULTS_END (TILE_M * RESULTS_PITCH * 4)

/// A work-item has two queries, 8 rows apart, and its accumulators are theirs in pairs by turns.
#define QUERY_OF(i) ((i) / 2 % 2)
#define COLUMN_OF(i) ((i) / 4 * 8 + (i) % 2)

typedef struct {
    int2 keys;        ///< Of the tile.
    int2 common_keys; ///< Those that all its queries see.
    int first_key;    ///< Of the next step.
    uint stage;
    float largest[2], total[2];
    float sums[SUMS];
    uint4 weights[TILE_N / 16];
} State;

INLINE int own_query(const Head* head, int which) {
    return head->first_query + get_local_id(0) / 32 * 16 + get_local_id(0) % 32 / 4 + 8 * which;
}

/// For the step that starts at `first`, if there is one.
INLINE void load_stage(const AttentionArgs* args, const Head* head, SharedMemory shared, int2 keys, int first,
                       uint stage) {
    const uint to = STAGES_AT + stage * STAGE_BYTES;
    const int earlier = first - TILE_N;
    if (first < keys.y)
        load_rows(shared, to, TILE_N, QK_WIDTH, head->k, head->k_at + first * args->k.row, args->k.row, keys.y - first,
                  args->size);
    if (earlier >= keys.x && earlier < keys.y)
        load_rows(shared, to + KEYS_BYTES, TILE_N, V_WIDTH, head->v, head->v_at + earlier * args->v.row, args->v.row,
                  keys.y - earlier, args->value_size);
    cp_async_commit_group();
}

/// The first step's mask, which it would otherwise ask for only once its keys have come. Two work-items take a query.
INLINE void prefetch_operands(const AttentionArgs* args, const Head* head, int first_key) {
    const uint starts[] = {head->operands_at.s0, head->operands_at.s1, head->operands_at.s2, head->operands_at.s3};
    const uint query = min(head->first_query + (int)get_local_id(0) / 2, args->queries - 1);
    EACH (i, OPERAND_COUNT) {
        EACH (further, TILE_N / 64) {
            const uint key = min(first_key + 64 * further + (int)get_local_id(0) % 2 * 32, args->keys - 1);
            const uint at = starts[i] + query * args->query_strides[i] + key * args->key_strides[i];
            prefetch_line(head->operands.all[i] + (ulong)at * args->element_sizes[i]);
        }
    }
}

/// Without a modifier they stay unscaled, since the exponential can take the scale for nothing.
INLINE void finish_scores(const AttentionArgs* args, const Head* head, const State* state, float* scores) {
    const int first = state->first_key + get_local_id(0) % 4 * 2;
    if (HAS_MODIFIER)
        EACH (i, SCORES) {
            scores[i] = scores_of(args, head, scores[i], min(own_query(head, QUERY_OF(i)), args->queries - 1),
                                  min(first + COLUMN_OF(i), args->keys - 1), 0, 1);
        }
    if (state->first_key >= state->common_keys.x && state->first_key + TILE_N <= state->common_keys.y)
        return;
    const int2 visible[2] = {visible_keys(args, head, own_query(head, 0)) - first,
                             visible_keys(args, head, own_query(head, 1)) - first};
    EACH (i, SCORES) {
        scores[i] =
            (COLUMN_OF(i) >= visible[QUERY_OF(i)].x) & (COLUMN_OF(i) < visible[QUERY_OF(i)].y) ? scores[i] : -INFINITY;
    }
}

/// Turns scores into weights, and gives the factors for the sums so far.
INLINE void online_softmax(const AttentionArgs* args, SharedMemory shared, State* state, float* scores,
                           float* rescale) {
    const float unit = HAS_MODIFIER ? M_LOG2E_F : args->scale * M_LOG2E_F;
    float highest[2] = {-INFINITY, -INFINITY}, reference[2];
    EACH (i, SCORES) {
        highest[QUERY_OF(i)] = fmax(highest[QUERY_OF(i)], scores[i]);
    }
    EACH (i, 4) {
        highest[i % 2] = fmax(highest[i % 2], shfl_sync_bfly(shared, highest[i % 2], 1 + i / 2));
    }
    // A mask may hold the lowest float, which must be subtracted before it is multiplied.
    EACH (i, 2) {
        highest[i] = fmax(state->largest[i], highest[i] * (HAS_MODIFIER ? 1 : unit));
        reference[i] = REFERENCE(float, highest[i]);
        rescale[i] = exp2_ftz((state->largest[i] - reference[i]) * (HAS_MODIFIER ? unit : 1));
        state->largest[i] = highest[i];
        state->total[i] *= rescale[i];
    }
    EACH (i, SCORES) {
        const float own = reference[QUERY_OF(i)];
        scores[i] = exp2_ftz(HAS_MODIFIER ? (scores[i] - own) * unit : fma(scores[i], unit, -own));
        state->total[QUERY_OF(i)] += scores[i];
    }
}

INLINE void attention_step(const AttentionArgs* args, const Head* head, SharedMemory shared, State* state,
                           bool has_keys, bool has_values) {
    cp_async_wait_group(STAGES - 2);
    if (USE_WGMMA)
        fence_proxy_async();
    barrier(CLK_LOCAL_MEM_FENCE);

    float scores[SCORES], rescale[2];
    const uint at = STAGES_AT + state->stage * STAGE_BYTES;
    if (has_keys)
        multiply_keys(shared, at, scores);
    if (has_values)
        multiply_values(shared, at + KEYS_BYTES, state->weights, state->sums);
    if (has_keys) {
        load_stage(args, head, shared, state->keys, state->first_key + (STAGES - 1) * TILE_N,
                   (state->stage == 0 ? STAGES : state->stage) - 1);
        await(scores, SCORES, !has_values);
        finish_scores(args, head, state, scores);
        online_softmax(args, shared, state, scores, rescale);
    }
    if (has_keys && has_values) // Or the compiler may leave the softmax until after the wait.
        EACH (i, SCORES) {
            fence_operand(&scores[i]);
        }
    if (has_values)
        await(state->sums, SUMS, true);
    if (!has_keys)
        return;

    EACH (i, SUMS) {
        state->sums[i] *= has_values ? rescale[QUERY_OF(i)] : 1;
        fence_operand(&state->sums[i]);
    }
    EACH (i, SCORES) {
        fence_operand(&scores[i]);
    }
    EACH (i, TILE_N / 16) {
        const float* const own = scores + 8 * i;
        state->weights[i] = (uint4)(cvt_pack(own[0], own[1]), cvt_pack(own[2], own[3]), cvt_pack(own[4], own[5]),
                                    cvt_pack(own[6], own[7]));
    }
    state->first_key += TILE_N;
    state->stage = state->stage == STAGES - 1 ? 0 : state->stage + 1;
}

INLINE void store_eight(const AttentionArgs* args, const Head* head, int query, int column,
                        local const float* results) {
    const float4 low = *(local const float4*)results, high = *(local const float4*)(results + 4);
    const uint at = head->dst_at + query * args->dst.row + column * args->dst.column.stride;
    if (args->dst.column.dense && DST_TYPE == V_TYPE) {
        *(global uint4*)(head->dst + 2 * (ulong)at) =
            (uint4)(cvt_pack(low.x, low.y), cvt_pack(low.z, low.w), cvt_pack(high.x, high.y), cvt_pack(high.z, high.w));
    } else if (args->dst.column.dense && DST_TYPE == f32) {
        *(global float4*)(head->dst + 4 * (ulong)at) = low;
        *(global float4*)(head->dst + 4 * (ulong)at + 16) = high;
    } else {
        for (int i = 0; i < min(8, args->value_size - column); ++i)
            store(DST_TYPE, head->dst, at + i * args->dst.column.stride, results[i]);
    }
    if (isfinite(dot(low + high, (float4)1)))
        return;
    uint spoilt = 0;
    for (int i = 0; i < 8; ++i)
        spoilt |= (isfinite(results[i]) ? 0U : 1U) << i;
    attend_directly(args, head, query, column, spoilt);
}

INLINE void store_results(const AttentionArgs* args, const Head* head, SharedMemory shared, State* state) {
    const uint lane = get_local_id(0) % 32, first_row = get_local_id(0) / 32 * 16;
    local float* const results = (local float*)shared.bytes + first_row * RESULTS_PITCH;
    EACH (i, 4) {
        state->total[i % 2] += shfl_sync_bfly(shared, state->total[i % 2], 1 + i / 2);
    }
    EACH (i, 2) {
        if (lane % 4 == 0)
            store_statistics(args, head, own_query(head, i), state->largest[i], state->total[i],
                             HAS_MODIFIER ? M_LOG2E_F : 1);
    }
    const float inverse[2] = {1 / state->total[0], 1 / state->total[1]};
    cp_async_wait_group(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH (pair, SUMS / 2) {
        const int i = 2 * pair;
        *(local float2*)(results + (lane / 4 + 8 * QUERY_OF(i)) * RESULTS_PITCH + lane % 4 * 2 + COLUMN_OF(i)) =
            (float2)(state->sums[i], state->sums[i + 1]) * inverse[QUERY_OF(i)];
    }
    bar_warp_sync();
    NO_UNROLL
    for (uint vector = lane; vector < 16 * V_WIDTH / 8; vector += 32) {
        const int row = vector / (V_WIDTH / 8), column = vector % (V_WIDTH / 8) * 8;
        if (head->first_query + first_row + row < args->queries && column < args->value_size)
            store_eight(args, head, head->first_query + first_row + row, column,
                        results + row * RESULTS_PITCH + column);
    }
}

KERNEL void attention_tensor(ATTENTION_PARAMETERS) {
    DECLARE_SHARED(shared, STAGES_END > RESULTS_END ? STAGES_END : RESULTS_END);
    DECLARE_HEAD(head);
    State state = {.keys = keys_of_tile(&args, &head),
                   .common_keys = (int2)(visible_keys(&args, &head, head.first_query + TILE_M - 1).x,
                                         visible_keys(&args, &head, head.first_query).y),
                   .largest = {-INFINITY, -INFINITY}};
    state.first_key = state.keys.x;

    load_rows(shared, 0, TILE_M, QK_WIDTH, head.q, head.q_at + head.first_query * args.q.row, args.q.row,
              args.queries - head.first_query, args.size);
    NO_UNROLL
    for (uint stage = 0; stage < STAGES - 1; ++stage)
        load_stage(&args, &head, shared, state.keys, state.first_key + stage * TILE_N, stage);
    prefetch_operands(&args, &head, state.first_key);

    // With no keys, these steps work on what the memory held. The total is then 0, and that is what counts.
    attention_step(&args, &head, shared, &state, true, false);
    NO_UNROLL
    while (state.first_key < state.keys.y)
        attention_step(&args, &head, shared, &state, true, true);
    attention_step(&args, &head, shared, &state, false, true);
    store_results(&args, &head, shared, &state);
    MERGE_SPLITS(head, (local uint*)shared.bytes);
}
