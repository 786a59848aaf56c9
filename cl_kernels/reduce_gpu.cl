// A team of work-items streams through a segment of a line, BATCH loads at a time, and then combines what it found.
#include "reduce.h"

#define BATCH 4

// Only what counts is shared: one lane if they all hold the same result, and a place only if one is wanted.
#define SHARED_LANES (LANES_ALONG ? 1 : VEC)

typedef struct {
    lane values[SHARED_LANES];
    PLACE places[HAS_PLACES ? SHARED_LANES : 1];
} Share;

INLINE void to_share(Share* share, Partial partial) {
    const Lanes values = {partial.value};
    const PlaceLanes places = {partial.place};
    UNROLL
    for (int i = 0; i < SHARED_LANES; ++i) {
        share->values[i] = values.lanes[i];
        share->places[HAS_PLACES ? i : 0] = places.lanes[i];
    }
}

INLINE Partial from_share(Share share) {
    Lanes values;
    PlaceLanes places;
    UNROLL
    for (int i = 0; i < VEC; ++i) {
        values.lanes[i] = share.values[i % SHARED_LANES];
        places.lanes[i] = share.places[HAS_PLACES ? i % SHARED_LANES : 0];
    }
    const Partial partial = {values.whole, places.whole};
    return partial;
}

INLINE void combine(int what, Share* a, Share b) {
    Partial total = from_share(*a);
    merge(&total, from_share(b));
    to_share(a, total);
}

#include "combine.h"

KERNEL void reduce_gpu(REDUCE_PARAMETERS) {
    local Share board[GROUP_SIZE];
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
            merge(&total, read_partial(&args, TENSOR(src), TENSOR(src_places), line, position + i * stride));
    }

    Share own;
    to_share(&own, merge_lanes(total));
    const Partial result = from_share(combine_over(team, 0, board, own));
    if (team.member == 0 && line.length > 0)
        write_partial(&args, TENSOR(dst), TENSOR(dst_places), line, team.segment, result);
}
