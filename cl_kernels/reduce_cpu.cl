// One work-item takes a segment with CHAINS independent results, so that it never waits for an addition. Along a line
// they take turns; across lines they stand side by side, which also makes each row's read a long one.
#include "reduce.h"

INLINE Line neighbours_of(Line line, int chain) {
    Line next = line;
    next.src_at += chain * VEC * line.src_lanes.stride;
    next.dst_at += chain * VEC * line.dst_lanes.stride;
    next.neighbours -= chain * VEC;
    return next;
}

KERNEL void reduce_cpu(REDUCE_PARAMETERS) {
    const Team team = own_team(&args.lines, get_group_id(0), false);
    const uint begin = team.segment * args.lines.segment_length;
    Line line = line_at(&args.lines, team.line, CHAINS * VEC);
    line.length = min(line.length, begin + args.lines.segment_length);
    const Source src = TENSOR(src);
    const Source places = TENSOR(src_places);

    Partial totals[CHAINS];
    const int chains = LANES_ALONG ? CHAINS : min((line.neighbours - 1) / VEC + 1, CHAINS);
    for (int i = 0; i < chains; ++i)
        clear(&totals[i]);

    if (LANES_ALONG) {
        uint position = begin;
        for (; position + CHAINS * VEC <= line.length; position += CHAINS * VEC) {
            UNROLL
            for (int i = 0; i < CHAINS; ++i)
                merge(&totals[i], read_partial(&args, src, places, line, position + i * VEC));
        }
        for (; position < line.length; position += VEC)
            merge(&totals[0], read_partial(&args, src, places, line, position));
        UNROLL
        for (int i = 1; i < CHAINS; ++i)
            merge(&totals[0], totals[i]);
        write_partial(&args, TENSOR(dst), TENSOR(dst_places), line, team.segment, merge_lanes(totals[0]));
    } else {
        for (uint position = begin; position < line.length; ++position)
            for (int i = 0; i < chains; ++i)
                merge(&totals[i], read_partial(&args, src, places, neighbours_of(line, i), position));
        for (int i = 0; i < chains; ++i)
            write_partial(&args, TENSOR(dst), TENSOR(dst_places), neighbours_of(line, i), team.segment, totals[i]);
    }
}
