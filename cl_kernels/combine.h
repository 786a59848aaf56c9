// Combining a value across a team of work-items. Define `Share` and `Share combine(int what, Share, Share)` first.
#pragma once

#include "team.h"

/// Gives every member the combination of all their values, in a fixed order: two rounds of at most 16 steps.
/// `board` has GROUP_SIZE seats for each `what`, and two calls in a row must not use the same ones.
INLINE Share combine_over(Team team, int what, local Share* board, Share value) {
    if (GROUP_SIZE == 1)
        return value;
    local Share* const seats = board + what * GROUP_SIZE + team.leader;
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
