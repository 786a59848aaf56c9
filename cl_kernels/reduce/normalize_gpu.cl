// A line that is one team's segment is read once and written once. A longer one takes three launches: summarize each
// segment, merge the summaries, apply.
#include "reduce/normalize_team.h"

INLINE void apply(const NormalizeArgs* args, const Weights* weights, DstPtr dst, Team team, Line line, vec* held,
                  LineStats summary) {
    EACH_HELD (i) {
        held[i] = result_at(args, weights, line, position_of(team, i), held[i], summary);
    }
    EACH_HELD (i) {
        write_line(DST_TYPE, dst, line, position_of(team, i), held[i]);
    }
}

/// Only this one takes a prologue. `kept` is optional, and gets what that gives.
KERNEL void normalize_lines(INPUT_IN_PLACE(src), WEIGHT_PARAMETERS, OUTPUT(dst), OUTPUT(kept),
                            SCALARS(NormalizeArgs args)) {
    local Stat temp_storage[STATISTICS * GROUP_SIZE];
    const Team team = own_team(&args.lines, get_group_id(0), true);
    const Line line = line_at(&args.lines, team.line, VEC);
    vec held[VECTORS_PER_ITEM];
    const Weights weights = WEIGHTS;
    EACH_HELD (i) {
        held[i] = read_src(&args.prologue, &weights.operands, TENSOR(src), line, position_of(team, i));
    }
    EACH_HELD (i) {
        if (HAS_PROLOGUE && IS_PRESENT(kept) && position_of(team, i) < line.length)
            store_vec(SRC_TYPE, TENSOR(kept), line.src_at + position_of(team, i) * line.src_stride, held[i]);
    }
    apply(&args, &weights, TENSOR(dst), team, line, held, summarize(&args, team, line, temp_storage, held));
}

KERNEL void summarize_segments(INPUT(src), OUTPUT(parts), SCALARS(NormalizeArgs args)) {
    local Stat temp_storage[STATISTICS * GROUP_SIZE];
    const Team team = own_team(&args.lines, get_group_id(0), false);
    const Line line = line_at(&args.lines, team.line, VEC);
    vec held[VECTORS_PER_ITEM];
    hold(TENSOR(src), team, line, held);
    const LineStats summary = summarize(&args, team, line, temp_storage, held);
    if (team.member == 0 && line.length > 0)
        ((global LineStats*)TENSOR(parts))[team.line * args.lines.segments.value + team.segment] = summary;
}

KERNEL void merge_segments(INPUT(parts), OUTPUT(summaries), SCALARS(NormalizeArgs args)) {
    local Stat temp_storage[STATISTICS * GROUP_SIZE];
    const Team team = own_team(&args.lines, get_group_id(0), true);
    const uint count = team.line < args.lines.starts.count ? args.lines.segments.value : 0;
    global const LineStats* const parts = (global const LineStats*)TENSOR(parts) + team.line * count;

    LineStats summary = {initial_max(&args), 0, 0};
    for (uint i = team.member; i < count; i += team.size)
        summary.max_value = fmax(summary.max_value, parts[i].max_value);
    summary.max_value = max_from(team_all_reduce(team, MAXIMA, temp_storage, summary.max_value));
    UNROLL
    for (int pass = 0; pass < MEAN_PASSES; ++pass) {
        Stat sum = 0;
        for (uint i = team.member; i < count; i += team.size)
            sum += (mean_of_part(parts[i], summary) - summary.mean) * length_of_segment(&args.lines, i);
        summary.mean += team_all_reduce(team, MEANS + pass, temp_storage, sum) / (float)args.lines.length;
    }
    for (uint i = team.member; i < count; i += team.size)
        summary.term_sum += term_sum_of_part(&args, parts[i], length_of_segment(&args.lines, i), summary);
    summary.term_sum = team_all_reduce(team, TERM_SUMS, temp_storage, summary.term_sum);
    if (team.member == 0 && count > 0)
        ((global LineStats*)TENSOR(summaries))[team.line] = summary;
}

KERNEL void normalize_segments(INPUT_IN_PLACE(src), WEIGHT_PARAMETERS, INPUT(summaries), OUTPUT(dst),
                               SCALARS(NormalizeArgs args)) {
    // Backwards, to start with what the first launch has left in the cache.
    const Team team = own_team(&args.lines, get_num_groups(0) - 1 - get_group_id(0), false);
    if (team.line >= args.lines.starts.count)
        return;
    const Line line = line_at(&args.lines, team.line, VEC);
    vec held[VECTORS_PER_ITEM];
    hold(TENSOR(src), team, line, held);
    const Weights weights = WEIGHTS;
    apply(&args, &weights, TENSOR(dst), team, line, held, ((global const LineStats*)TENSOR(summaries))[team.line]);
}
