// A team of work-items holds a segment of a line in registers, VECTORS_PER_ITEM vectors each, and measures it.
#pragma once

#include "reduce/normalize.h"

typedef Stat ReduceValue;
enum { MAXIMA, MEANS, TERM_SUMS = MEANS + MEAN_PASSES, STATISTICS };

INLINE void combine(int what, Stat* a, Stat b) { *a = what == MAXIMA ? fmax(*a, b) : *a + b; }

#if LANES_ALONG
#define TEAMS_OF_NEIGHBOURS
#endif
#include "all_reduce.h"

#define EACH_HELD(i)                                                                                                   \
    UNROLL                                                                                                             \
    for (int i = 0; i < VECTORS_PER_ITEM; ++i)

INLINE uint position_of(Team team, int held) {
    return ((team.segment * VECTORS_PER_ITEM + held) * team.size + team.member) * ADVANCE;
}

INLINE float length_of_segment(const LinesArgs* args, uint segment) {
    return min(args->length - segment * args->segment_length, args->segment_length);
}

INLINE void hold(SrcPtr src, Team team, Line line, vec* held) {
    EACH_HELD (i) {
        held[i] = read_line(SRC_TYPE, src, line, position_of(team, i));
    }
}

INLINE Stat highest_of_lanes(vec lanes) {
#if LANES_ALONG
    const Lanes all = {lanes};
    float merged = all.lanes[0];
    UNROLL
    for (int i = 1; i < VEC; ++i)
        merged = fmax(merged, all.lanes[i]);
    return merged;
#else
    return lanes;
#endif
}

INLINE Stat total_of_lanes(vec terms) {
#if LANES_ALONG
    return sum_lanes(terms);
#else
    return terms;
#endif
}

INLINE LineStats summarize(const NormalizeArgs* args, Team team, Line line, local Stat* temp_storage, const vec* held) {
    vec highest = initial_max(args);
    EACH_HELD (i) {
        highest = fmax(highest, within(line, position_of(team, i), height(held[i]), initial_max(args)));
    }
    LineStats summary = {max_from(team_all_reduce(team, MAXIMA, temp_storage, highest_of_lanes(highest))), 0, 0};

    UNROLL
    for (int pass = 0; pass < MEAN_PASSES; ++pass) {
        vec sum = 0;
        EACH_HELD (i) {
            sum += within(line, position_of(team, i), deviation(held[i], summary), 0);
        }
        summary.mean += team_all_reduce(team, MEANS + pass, temp_storage, total_of_lanes(sum)) /
                        length_of_segment(&args->lines, team.segment);
    }

    vec terms = 0;
    EACH_HELD (i) {
        terms += within(line, position_of(team, i), term(args, held[i], summary), 0);
    }
    summary.term_sum = team_all_reduce(team, TERM_SUMS, temp_storage, total_of_lanes(terms));
    return summary;
}
