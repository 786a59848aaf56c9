// Attention on any GPU. The 16 work-items of a team share four queries. Of each TILE_N keys, each has the scores of
// four, and of each SLICE columns of the results, two. The rows of q, k and v pass through local memory a SLICE at a
// time, so that any head size fits.
#include "attention/attention.h"

#define TEAM 16
#define TILE_N (4 * TEAM)
#define SLICE (2 * TEAM)
// One spare vector a row spreads the reads over the banks.
#define SLICE_PITCH (SLICE / 4 + 1)
#define WEIGHTS_PITCH (TILE_N / 4 + 1)

#define EACH_OF_4(i)                                                                                                   \
    UNROLL                                                                                                             \
    for (int i = 0; i < 4; ++i)

/// `rows` rows from `at` on, of which `count` exist, as do `size` columns. The rest are 0.
INLINE void stage_slice(int type, SrcPtr tensor, uint at, const HeadLayout* layout, int rows, int count, int size,
                        local vec* slice) {
    const int column = get_local_id(0) % (SLICE / 4) * 4;
    UNROLL
    for (int first = 0; first < rows; first += GROUP_SIZE / (SLICE / 4)) {
        const int row = first + get_local_id(0) / (SLICE / 4);
        slice[row * SLICE_PITCH + column / 4] =
            load_strided(type, tensor, at + row * layout->row + column * layout->column.stride, layout->column,
                         row < count ? size - column : 0);
    }
}

KERNEL void attention_gpu(ATTENTION_PARAMETERS) {
    local vec q_slice[TILE_M * SLICE_PITCH], kv_slice[TILE_N * SLICE_PITCH], weights[TILE_M * WEIGHTS_PITCH];
    local vec partials[GROUP_SIZE];

    DECLARE_HEAD(head);
    const int member = get_local_id(0) % TEAM, row = get_local_id(0) / TEAM * 4, query = head.first_query + row;
    local const vec* const team_partials = partials + get_local_id(0) - member;
    vec largest = -INFINITY, total = 0; // A lane for each query.
    vec sums[VALUE_SLICES][2];
    UNROLL
    for (int slice = 0; slice < VALUE_SLICES; ++slice)
        sums[slice][0] = sums[slice][1] = 0;

    const int2 keys = keys_of_tile(&args, &head);
    NO_UNROLL
    for (uint first = keys.x; first < (uint)keys.y; first += TILE_N) {
        const int count = keys.y - first;
        Lanes scores[4] = {{(vec)0}, {(vec)0}, {(vec)0}, {(vec)0}}; // For each query, a lane for each key.
        NO_UNROLL
        for (int column = 0; column < args.size; column += SLICE) {
            barrier(CLK_LOCAL_MEM_FENCE);
            stage_slice(Q_TYPE, head.q, head.q_at + head.first_query * args.q.row + column * args.q.column.stride,
                        &args.q, TILE_M, args.queries - head.first_query, args.size - column, q_slice);
            stage_slice(K_TYPE, head.k, head.k_at + first * args.k.row + column * args.k.column.stride, &args.k, TILE_N,
                        count, args.size - column, kv_slice);
            barrier(CLK_LOCAL_MEM_FENCE);
            UNROLL
            for (int quad = 0; quad < SLICE / 4; ++quad)
                EACH_OF_4 (j) {
                    const vec b = kv_slice[(member + j * TEAM) * SLICE_PITCH + quad];
                    EACH_OF_4 (i) {
                        const vec a = q_slice[(row + i) * SLICE_PITCH + quad];
                        scores[i].lanes[j] = scores[i].lanes[j] + a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
                    }
                }
        }

        const int4 own_keys = (int)(first + member) + (int4)(0, 1, 2, 3) * TEAM;
        Lanes highest = {largest};
        EACH_OF_4 (i) {
            const int2 visible = visible_keys(&args, &head, query + i);
            const vec score = scores_of(&args, &head, scores[i].whole, query + i, own_keys.x, (uint2)(0, TEAM),
                                        query + i < args.queries ? (count - member + TEAM - 1) / TEAM : 0);
            scores[i].whole = own_keys >= visible.x && own_keys < visible.y ? score : (vec)-INFINITY;
            EACH_OF_4 (j) {
                highest.lanes[i] = fmax(highest.lanes[i], scores[i].lanes[j]);
            }
        }
        partials[get_local_id(0)] = highest.whole;
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLL
        for (int other = 0; other < TEAM; ++other)
            highest.whole = fmax(highest.whole, team_partials[other]);

        const Lanes reference = {REFERENCE(vec, highest.whole)};
        const vec rescale = exp2_ftz((largest - reference.whole) * M_LOG2E_F);
        Lanes own_total;
        EACH_OF_4 (i) {
            scores[i].whole = exp2_ftz((scores[i].whole - reference.lanes[i]) * M_LOG2E_F);
            own_total.lanes[i] = sum_lanes(scores[i].whole);
            weights[(row + i) * WEIGHTS_PITCH + member] = scores[i].whole;
        }
        largest = highest.whole;
        total = total * rescale + own_total.whole;

        UNROLL
        for (int slice = 0; slice < VALUE_SLICES; ++slice) {
            barrier(CLK_LOCAL_MEM_FENCE);
            stage_slice(V_TYPE, head.v, head.v_at + first * args.v.row + slice * SLICE * args.v.column.stride, &args.v,
                        TILE_N, count, args.value_size - slice * SLICE, kv_slice);
            barrier(CLK_LOCAL_MEM_FENCE);
            Lanes left = {sums[slice][0] * rescale}, right = {sums[slice][1] * rescale};
#if HAS_PTX || CPU_DEVICE
            UNROLL
#else
            UNROLL_BY(4) // Any further, and AMD's compiler spills.
#endif
            for (int other = 0; other < TEAM; ++other)
                EACH_OF_4 (i) {
                    const Lanes weight = {weights[(row + i) * WEIGHTS_PITCH + other]};
                    EACH_OF_4 (j) {
                        const float2 pair =
                            ((local const float2*)(kv_slice + (other + j * TEAM) * SLICE_PITCH))[member];
                        left.lanes[i] += weight.lanes[j] * pair.x;
                        right.lanes[i] += weight.lanes[j] * pair.y;
                    }
                }
            sums[slice][0] = left.whole;
            sums[slice][1] = right.whole;
        }
    }

    partials[get_local_id(0)] = total;
    barrier(CLK_LOCAL_MEM_FENCE);
    total = 0;
    UNROLL
    for (int other = 0; other < TEAM; ++other)
        total += team_partials[other];

    const Lanes highest = {largest}, totals = {total};
    EACH_OF_4 (i) {
        if (member == 0)
            store_statistics(&args, &head, query + i, highest.lanes[i], totals.lanes[i], M_LOG2E_F);
    }

    ulong spoilt = 0; // Two bits for each query of each slice.
    UNROLL
    for (int own = 0; own < 2 * VALUE_SLICES; ++own) {
        const int column = own / 2 * SLICE + 2 * member + own % 2;
        const Lanes results = {sums[own / 2][own % 2] / total};
        EACH_OF_4 (i) {
            if (query + i >= args.queries || column >= args.value_size)
                continue;
            store(DST_TYPE, head.dst, head.dst_at + (query + i) * args.dst.row + column * args.dst.column.stride,
                  results.lanes[i]);
            spoilt |= (isfinite(results.lanes[i]) ? 0UL : 1UL) << (own / 2 * 8 + 2 * i + own % 2);
        }
    }
    NO_UNROLL
    for (int pair = 0; spoilt != 0; ++pair, spoilt >>= 2)
        if (spoilt & 3)
            attend_directly(&args, &head, query + pair % 4, pair / 4 * SLICE + 2 * member, spoilt & 3);
    MERGE_SPLITS(head, (local uint*)partials);
}
