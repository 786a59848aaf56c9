// Combining a value across a team of work-items. Define `ReduceValue` and `combine(int what, ReduceValue* total,
// ReduceValue)` first, and TEAMS_OF_NEIGHBOURS if it is a float and the spacing is 1.
#pragma once

#include "arch/sub_groups.h"
#include "team.h"

/// Gives every member the combination of all their values, in a fixed order: by shuffles, or in two rounds of at most
/// 16 steps.
/// `temp_storage` has GROUP_SIZE slots for each `what`, and two calls in a row must not use the same ones.
INLINE ReduceValue team_all_reduce(Team team, int what, local ReduceValue* temp_storage, ReduceValue own) {
    if (GROUP_SIZE == 1)
        return own;
    local ReduceValue* const slots = temp_storage + what * GROUP_SIZE + team.leader;
#if HAS_SUB_GROUPS && defined(TEAMS_OF_NEIGHBOURS) && GROUP_SIZE % (HAS_PTX ? 32 : 64) == 0
    const uint width = sub_group_width();
    UNROLL
    for (uint distance = 1; distance < GROUP_SIZE; distance *= 2) {
        const float other = distance < width ? shuffle_xor(own, distance) : 0;
        if (distance < min(team.size, width))
            combine(what, &own, other);
    }
    if (team.size <= width)
        return own;
    if (team.member % width == 0)
        slots[team.member / width] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    own = slots[0];
    for (uint part = 1; part < team.size / width; ++part)
        combine(what, &own, slots[part]);
    return own;
#else
    const uint collectors = min(team.size, 16U);
    slots[team.member * team.spacing] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (team.member < collectors) {
        ReduceValue part = own;
        for (uint i = team.member + collectors; i < team.size; i += collectors)
            combine(what, &part, slots[i * team.spacing]);
        slots[team.member * team.spacing] = part;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    ReduceValue total = slots[0];
    for (uint i = 1; i < collectors; ++i)
        combine(what, &total, slots[i * team.spacing]);
    return total;
#endif
}
