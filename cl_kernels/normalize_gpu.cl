// A team of work-items holds a segment of a line in registers, HELD vectors each. A line that is one segment is read
// once and written once. A longer one takes three launches: summarize each segment, merge the summaries, apply.
#include "normalize.h"

#define EACH_HELD(i)                                                                                                   \
    UNROLL                                                                                                             \
    for (int i = 0; i < HELD; ++i)

/// Neighbouring work-items take neighbouring addresses: they are in one team if lanes run along the line.
typedef struct {
    uint size, member;
    uint leader, spacing; ///< Where the members are in the work-group.
    uint line, segment;
} Team;

INLINE Team own_team(const NormalizeArgs* args, bool takes_whole_line) {
    const uint item = get_local_id(0);
    const uint teams = GROUP_SIZE >> args->team_shift;
    const uint rank = LANES_ALONG ? item >> args->team_shift : item & (teams - 1);
    uint group = get_group_id(0);

    Team team;
    team.size = 1 << args->team_shift;
    team.member = LANES_ALONG ? item & (team.size - 1) : (item << args->team_shift) / GROUP_SIZE;
    team.spacing = LANES_ALONG ? 1 : teams;
    team.leader = item - team.member * team.spacing;
    team.segment = takes_whole_line ? 0 : peel(&group, args->segments);
    team.line = group * teams + rank;
    return team;
}

INLINE uint position_of(Team team, int held) {
    return ((team.segment * HELD + held) * team.size + team.member) * ADVANCE;
}

enum { CENTERS, SPREADS };

INLINE Stat combine(int what, Stat a, Stat b) { return what == CENTERS ? MERGE_CENTERS(a, b) : a + b; }

/// Gives every member the combination of all their values, in two rounds of at most 16 steps.
INLINE Stat combine_over(Team team, int what, local Stat* board, Stat value) {
    local Stat* const seats = board + what * GROUP_SIZE + team.leader;
    const uint collectors = min(team.size, 16U);
    seats[team.member * team.spacing] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (team.member < collectors) {
        for (uint i = team.member + collectors; i < team.size; i += collectors)
            value = combine(what, value, seats[i * team.spacing]);
        seats[team.member * team.spacing] = value;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    value = seats[0];
    for (uint i = 1; i < collectors; ++i)
        value = combine(what, value, seats[i * team.spacing]);
    return value;
}

INLINE void hold(const NormalizeArgs* args, Source src, Team team, Line line, vec* held) {
    EACH_HELD (i) {
        held[i] = read_line(args, src, line, position_of(team, i));
    }
}

INLINE Summary summarize(const NormalizeArgs* args, Team team, Line line, local Stat* board, const vec* held) {
    Summary summary;
    vec centers = NO_CENTER;
    EACH_HELD (i) {
        centers = MERGE_CENTERS(centers, within(line, position_of(team, i), held[i], NO_CENTER));
    }
    summary.center = combine_over(team, CENTERS, board, center_of(centers));
    vec terms = 0;
    EACH_HELD (i) {
        terms += within(line, position_of(team, i), term(args, held[i], summary.center), 0);
    }
    summary.spread = combine_over(team, SPREADS, board, spread_of(terms));
    return summary;
}

INLINE void apply(const NormalizeArgs* args, Target dst, Team team, Line line, const vec* held, Summary summary) {
    EACH_HELD (i) {
        write_line(args, dst, line, position_of(team, i), normalized(args, held[i], summary));
    }
}

KERNEL void normalize_lines(INPUT_IN_PLACE(src), OUTPUT(dst), const NormalizeArgs args) {
    local Stat board[2 * GROUP_SIZE];
    const Team team = own_team(&args, true);
    const Line line = line_at(&args, team.line);
    vec held[HELD];
    hold(&args, TENSOR(src), team, line, held);
    apply(&args, TENSOR(dst), team, line, held, summarize(&args, team, line, board, held));
}

KERNEL void summarize_segments(INPUT(src), OUTPUT(parts), const NormalizeArgs args) {
    local Stat board[2 * GROUP_SIZE];
    const Team team = own_team(&args, false);
    const Line line = line_at(&args, team.line);
    vec held[HELD];
    hold(&args, TENSOR(src), team, line, held);
    const Summary summary = summarize(&args, team, line, board, held);
    if (team.member == 0 && team.line < args.lines.count)
        ((global Summary*)TENSOR(parts))[team.line * args.segments.value + team.segment] = summary;
}

KERNEL void merge_segments(INPUT(parts), OUTPUT(summaries), const NormalizeArgs args) {
    local Stat board[2 * GROUP_SIZE];
    const Team team = own_team(&args, true);
    const uint count = team.line < args.lines.count ? args.segments.value : 0;
    global const Summary* const parts = (global const Summary*)TENSOR(parts) + team.line * count;

    Summary summary = {NO_CENTER, 0};
    for (uint i = team.member; i < count; i += team.size)
        summary.center = MERGE_CENTERS(summary.center, parts[i].center);
    summary.center = combine_over(team, CENTERS, board, summary.center);
    for (uint i = team.member; i < count; i += team.size)
        summary.spread += recenter(&args, parts[i], summary.center);
    summary.spread = combine_over(team, SPREADS, board, summary.spread);
    if (team.member == 0 && count > 0)
        ((global Summary*)TENSOR(summaries))[team.line] = summary;
}

KERNEL void normalize_segments(INPUT_IN_PLACE(src), INPUT(summaries), OUTPUT(dst), const NormalizeArgs args) {
    const Team team = own_team(&args, false);
    if (team.line >= args.lines.count)
        return;
    const Line line = line_at(&args, team.line);
    vec held[HELD];
    hold(&args, TENSOR(src), team, line, held);
    apply(&args, TENSOR(dst), team, line, held, ((global const Summary*)TENSOR(summaries))[team.line]);
}
