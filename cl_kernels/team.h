#pragma once

#include "common.h"

/// The work-items that share a segment of a line.
typedef struct {
    uint size, member;
    uint leader, spacing; ///< Where the members are in the work-group.
    uint line, segment;
} Team;

INLINE Team whole_group(void) {
    const Team team = {GROUP_SIZE, get_local_id(0), 0, 1, get_group_id(0), 0};
    return team;
}

/// The work-group as teams of `size` consecutive work-items.
INLINE Team team_of_neighbours(uint size) {
    const Team team = {
        .size = size, .member = get_local_id(0) % size, .leader = get_local_id(0) / size * size, .spacing = 1};
    return team;
}
