// From the summaries of a line's segments to its results. Define PARTS_MEMORY first, as the address space of the
// former.
#pragma once

#include "reduce/normalize_team.h"

/// A whole line's summary, from those of its `count` segments.
INLINE LineStats merge(const NormalizeArgs* args, Team team, local Stat* temp_storage,
                       PARTS_MEMORY const LineStats* parts, uint count) {
    LineStats summary = {initial_max(args), 0, 0};
    for (uint i = team.member; i < count; i += team.size)
        summary.max_value = fmax(summary.max_value, parts[i].max_value);
    summary.max_value = max_from(team_all_reduce(team, MAXIMA, temp_storage, summary.max_value));
    UNROLL
    for (int pass = 0; pass < MEAN_PASSES; ++pass) {
        Stat sum = 0;
        for (uint i = team.member; i < count; i += team.size)
            sum += (mean_of_part(parts[i], summary) - summary.mean) * length_of_segment(&args->lines, i);
        summary.mean += team_all_reduce(team, MEANS + pass, temp_storage, sum) / (float)args->lines.length;
    }
    for (uint i = team.member; i < count; i += team.size)
        summary.term_sum += term_sum_of_part(args, parts[i], length_of_segment(&args->lines, i), summary);
    summary.term_sum = team_all_reduce(team, TERM_SUMS, temp_storage, summary.term_sum);
    return summary;
}

INLINE void apply(const NormalizeArgs* args, const Weights* weights, DstPtr dst, Team team, Line line, vec* held,
                  LineStats summary) {
    EACH_HELD (i) {
        held[i] = result_at(args, weights, line, position_of(team, i), held[i], summary);
    }
    EACH_HELD (i) {
        write_line(DST_TYPE, dst, line, position_of(team, i), held[i]);
    }
}
