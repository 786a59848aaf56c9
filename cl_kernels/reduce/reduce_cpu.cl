// One work-item takes a segment with ACCUMULATORS independent results, so that it never waits for an addition. Along a
// line they take turns; across lines they stand side by side, which also makes each row's read a long one.
#include "reduce/reduce.h"

// Across lines, so many rows are taken at once. The next are fetched, as a CPU does not foresee a step to another page.
#define ROWS 4

INLINE Line neighbours_of(Line line, int chain) {
    Line next = line;
    next.src_at += chain * VEC * line.src_lanes.stride;
    next.dst_at += chain * VEC * line.dst_lanes.stride;
    next.neighbours -= chain * VEC;
    return next;
}

KERNEL void reduce_cpu(REDUCE_PARAMETERS) {
    const OperandTensors operands = FUSED_TENSORS;
    const Team team = own_team(&args.lines, get_group_id(0), false);
    const uint begin = team.segment * args.lines.segment_length;
    Line line = line_at(&args.lines, team.line, ACCUMULATORS * VEC);
    line.length = min(line.length, begin + args.lines.segment_length);
    const SrcPtr src = TENSOR(src);
    const SrcPtr auxes = TENSOR(src_aux);

    Partial totals[ACCUMULATORS];
    const int chains = LANES_ALONG ? ACCUMULATORS : min((line.neighbours - 1) / VEC + 1, ACCUMULATORS);
    for (int i = 0; i < chains; ++i)
        clear(&totals[i]);

    if (LANES_ALONG) {
        uint position = begin;
        while (position + ACCUMULATORS * VEC <= line.length)
            EACH (i, ACCUMULATORS) {
                prefetch_line(address_of(SRC_TYPE, src, line.src_at + position) + PREFETCH_DISTANCE);
                merge(&totals[i], read_partial(&args, &operands, src, auxes, whole_at(line, position), position));
                position += VEC;
            }
        for (; position < line.length; position += VEC)
            merge(&totals[0], read_partial(&args, &operands, src, auxes, line, position));
        UNROLL
        for (int i = 1; i < ACCUMULATORS; ++i)
            merge(&totals[0], totals[i]);
        write_partial(&args, &operands, TENSOR(dst), TENSOR(dst_aux), line, team.segment, merge_lanes(totals[0]));
    } else {
        const int whole = min(line.neighbours / VEC, ACCUMULATORS);
        for (uint first = begin; first < line.length; first += ROWS) {
            int i = 0;
            for (; i < whole && first + ROWS <= line.length; ++i) {
                const Line own = neighbours_of(whole_at(line, first + ROWS), i);
                Partial total = totals[i];
                EACH (row, ROWS) {
                    const uint position = first + row;
                    prefetch_line(address_of(SRC_TYPE, src, own.src_at + (position + ROWS) * own.src_stride));
                    merge(&total, read_partial(&args, &operands, src, auxes, whole_at(own, position), position));
                }
                totals[i] = total;
            }
            for (; i < chains; ++i)
                for (uint position = first; position < min(first + ROWS, line.length); ++position)
                    merge(&totals[i], read_partial(&args, &operands, src, auxes, neighbours_of(line, i), position));
        }
        for (int i = 0; i < chains; ++i)
            write_partial(&args, &operands, TENSOR(dst), TENSOR(dst_aux), neighbours_of(line, i), team.segment,
                          totals[i]);
    }
}
