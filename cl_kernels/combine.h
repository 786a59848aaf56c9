// Combining a value across a team of work-items. Define `Share` and `combine(int what, Share* total, Share)` first.
#pragma once

#include "team.h"

/// Gives every member the combination of all their values, in a fixed order: two rounds of at most 16 steps.
/// `board` has GROUP_SIZE seats for each `what`, and two calls in a row must not use the same ones.
INLINE Share combine_over(Team team, int what, local Share* board, Share own) {
    if (GROUP_SIZE == 1)
        return own;
    local Share* const seats = board + what * GROUP_SIZE + team.leader;
    const uint collectors = min(team.size, 16U);
    seats[team.member * team.spacing] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (team.member < collectors) {
        Share part = own;
        for (uint i = team.member + collectors; i < team.size; i += collectors)
            combine(what, &part, seats[i * team.spacing]);
        seats[team.member * team.spacing] = part;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    Share total = seats[0];
    for (uint i = 1; i < collectors; ++i)
        combine(what, &total, seats[i * team.spacing]);
    return total;
}
