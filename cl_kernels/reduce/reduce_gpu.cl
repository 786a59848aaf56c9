// A team of work-items streams through a segment of a line, BATCH loads at a time, and then combines what it found.
#include "reduce/reduce.h"

#define BATCH 4

// Only what counts is shared: one lane if they all hold the same result, and `aux` only if one is wanted.
#define SHARED_LANES (LANES_ALONG ? 1 : VEC)

typedef struct {
    scalar_t values[SHARED_LANES];
    AUX auxes[HAS_AUX ? SHARED_LANES : 1];
} ReduceValue;

INLINE void to_share(ReduceValue* share, Partial partial) {
    const Lanes values = {partial.value};
    const PlaceLanes auxes = {partial.aux};
    UNROLL
    for (int i = 0; i < SHARED_LANES; ++i) {
        share->values[i] = values.lanes[i];
        share->auxes[HAS_AUX ? i : 0] = auxes.lanes[i];
    }
}

INLINE Partial from_share(ReduceValue share) {
    Lanes values;
    PlaceLanes auxes;
    UNROLL
    for (int i = 0; i < VEC; ++i) {
        values.lanes[i] = share.values[i % SHARED_LANES];
        auxes.lanes[i] = share.auxes[HAS_AUX ? i % SHARED_LANES : 0];
    }
    const Partial partial = {values.whole, auxes.whole};
    return partial;
}

INLINE void combine(int what, ReduceValue* a, ReduceValue b) {
    Partial total = from_share(*a);
    merge(&total, from_share(b));
    to_share(a, total);
}

#include "all_reduce.h"

KERNEL void reduce_gpu(REDUCE_PARAMETERS) {
    local ReduceValue temp_storage[GROUP_SIZE];
    const OperandTensors operands = FUSED_TENSORS;
    const Team team = own_team(&args.lines, get_group_id(0), false);
    const uint begin = team.segment * args.lines.segment_length;
    Line line = line_at(&args.lines, team.line, VEC);
    line.length = min(line.length, begin + args.lines.segment_length);

    const uint stride = team.size * ADVANCE;
    Partial total;
    clear(&total);
    for (uint position = begin + team.member * ADVANCE; position < line.length; position += BATCH * stride) {
        UNROLL
        for (int i = 0; i < BATCH; ++i)
            merge(&total, read_partial(&args, &operands, TENSOR(src), TENSOR(src_aux), line, position + i * stride));
    }

    ReduceValue own;
    to_share(&own, merge_lanes(total));
    const Partial result = from_share(team_all_reduce(team, 0, temp_storage, own));
    if (team.member == 0 && line.length > 0)
        write_partial(&args, &operands, TENSOR(dst), TENSOR(dst_aux), line, team.segment, result);
}
