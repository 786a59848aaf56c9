// A team of work-items holds a segment of a line in registers, HELD vectors each. A line that is one segment is read
// once and written once. A longer one takes three launches: summarize each segment, merge the summaries, apply.
#include "normalize.h"

typedef Stat Share;
enum { PEAKS, MEANS, SPREADS = MEANS + MEAN_PASSES, STATISTICS };

INLINE void combine(int what, Stat* a, Stat b) { *a = what == PEAKS ? fmax(*a, b) : *a + b; }

#include "combine.h"

#define EACH_HELD(i)                                                                                                   \
    UNROLL                                                                                                             \
    for (int i = 0; i < HELD; ++i)

INLINE uint position_of(Team team, int held) {
    return ((team.segment * HELD + held) * team.size + team.member) * ADVANCE;
}

INLINE float length_of_segment(const LinesArgs* args, uint segment) {
    return min(args->length - segment * args->segment_length, args->segment_length);
}

INLINE void hold(Source src, Team team, Line line, vec* held) {
    EACH_HELD (i) {
        held[i] = read_line(SRC_TYPE, src, line, position_of(team, i));
    }
}

INLINE Summary summarize(const NormalizeArgs* args, Team team, Line line, local Stat* board, const vec* held) {
    vec highest = args->least_peak;
    EACH_HELD (i) {
        highest = fmax(highest, within(line, position_of(team, i), height(held[i]), args->least_peak));
    }
    Summary summary = {peak_from(combine_over(team, PEAKS, board, highest_of_lanes(highest))), 0, 0};

    UNROLL
    for (int pass = 0; pass < MEAN_PASSES; ++pass) {
        vec sum = 0;
        EACH_HELD (i) {
            sum += within(line, position_of(team, i), deviation(held[i], summary), 0);
        }
        summary.mean += combine_over(team, MEANS + pass, board, total_of_lanes(sum)) /
                        length_of_segment(&args->lines, team.segment);
    }

    vec terms = 0;
    EACH_HELD (i) {
        terms += within(line, position_of(team, i), term(args, held[i], summary), 0);
    }
    summary.spread = combine_over(team, SPREADS, board, total_of_lanes(terms));
    return summary;
}

INLINE void apply(const NormalizeArgs* args, Source scale, Source bias, Target dst, Team team, Line line, vec* held,
                  Summary summary) {
    EACH_HELD (i) {
        held[i] = result_at(args, scale, bias, line, position_of(team, i), held[i], summary);
    }
    EACH_HELD (i) {
        write_line(DST_TYPE, dst, line, position_of(team, i), held[i]);
    }
}

KERNEL void normalize_lines(INPUT_IN_PLACE(src), WEIGHT_PARAMETERS, OUTPUT(dst), const NormalizeArgs args) {
    local Stat board[STATISTICS * GROUP_SIZE];
    const Team team = own_team(&args.lines, get_group_id(0), true);
    const Line line = line_at(&args.lines, team.line, VEC);
    vec held[HELD];
    hold(TENSOR(src), team, line, held);
    apply(&args, TENSOR(scale), TENSOR(bias), TENSOR(dst), team, line, held, summarize(&args, team, line, board, held));
}

KERNEL void summarize_segments(INPUT(src), OUTPUT(parts), const NormalizeArgs args) {
    local Stat board[STATISTICS * GROUP_SIZE];
    const Team team = own_team(&args.lines, get_group_id(0), false);
    const Line line = line_at(&args.lines, team.line, VEC);
    vec held[HELD];
    hold(TENSOR(src), team, line, held);
    const Summary summary = summarize(&args, team, line, board, held);
    if (team.member == 0 && line.length > 0)
        ((global Summary*)TENSOR(parts))[team.line * args.lines.segments.value + team.segment] = summary;
}

KERNEL void merge_segments(INPUT(parts), OUTPUT(summaries), const NormalizeArgs args) {
    local Stat board[STATISTICS * GROUP_SIZE];
    const Team team = own_team(&args.lines, get_group_id(0), true);
    const uint count = team.line < args.lines.starts.count ? args.lines.segments.value : 0;
    global const Summary* const parts = (global const Summary*)TENSOR(parts) + team.line * count;

    Summary summary = {args.least_peak, 0, 0};
    for (uint i = team.member; i < count; i += team.size)
        summary.peak = fmax(summary.peak, parts[i].peak);
    summary.peak = peak_from(combine_over(team, PEAKS, board, summary.peak));
    UNROLL
    for (int pass = 0; pass < MEAN_PASSES; ++pass) {
        Stat sum = 0;
        for (uint i = team.member; i < count; i += team.size)
            sum += (mean_of_part(parts[i], summary) - summary.mean) * length_of_segment(&args.lines, i);
        summary.mean += combine_over(team, MEANS + pass, board, sum) / (float)args.lines.length;
    }
    for (uint i = team.member; i < count; i += team.size)
        summary.spread += spread_of_part(&args, parts[i], length_of_segment(&args.lines, i), summary);
    summary.spread = combine_over(team, SPREADS, board, summary.spread);
    if (team.member == 0 && count > 0)
        ((global Summary*)TENSOR(summaries))[team.line] = summary;
}

KERNEL void normalize_segments(INPUT_IN_PLACE(src), WEIGHT_PARAMETERS, INPUT(summaries), OUTPUT(dst),
                               const NormalizeArgs args) {
    // Backwards, to start with what the first launch has left in the cache.
    const Team team = own_team(&args.lines, get_num_groups(0) - 1 - get_group_id(0), false);
    if (team.line >= args.lines.starts.count)
        return;
    const Line line = line_at(&args.lines, team.line, VEC);
    vec held[HELD];
    hold(TENSOR(src), team, line, held);
    apply(&args, TENSOR(scale), TENSOR(bias), TENSOR(dst), team, line, held,
          ((global const Summary*)TENSOR(summaries))[team.line]);
}
