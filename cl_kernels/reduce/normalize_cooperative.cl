// A line that is too long for one work-group, read only once: each group keeps its segment in registers, publishes
// the summary, and waits for the others'. Lanes run along the line, and a team is a whole group.
//
// Nothing promises that the other groups run meanwhile. So one that waits in vain goes round their segments itself.
// If it reads one that is already overwritten, that summary is published.
#include "publish.h"

#define PARTS_MEMORY local
#include "reduce/normalize_segments.h"

#define PATIENCE 256

INLINE void publish_part(Team team, Words published, LineStats part) {
    const float values[] = {part.max_value, part.mean, part.term_sum};
    if (team.member == 0)
        EACH (i, 3) {
            publish_if_unset(published + 4 * team.segment + i, values[i]);
        }
}

/// Whether all have come.
INLINE bool await_parts(Team team, Words published, uint count, local LineStats* parts, local int* are_missing) {
    uint4 words = team.member < count ? UNSET : 0;
    for (int poll = 0; poll < PATIENCE && any(words.xyz == UNSET); ++poll)
        words = peek4(published + 4 * team.member);
    if (any(words.xyz == UNSET))
        atomic_or(are_missing, 1);
    parts[team.member].max_value = as_float(words.x);
    parts[team.member].mean = as_float(words.y);
    parts[team.member].term_sum = as_float(words.z);
    barrier(CLK_LOCAL_MEM_FENCE);
    return *are_missing == 0;
}

KERNEL void normalize_cooperative(INPUT_IN_PLACE(src), WEIGHT_PARAMETERS, OUTPUT(published), OUTPUT(dst),
                                  SCALARS(NormalizeArgs args)) {
    local Stat temp_storage[STATISTICS * GROUP_SIZE];
    local LineStats parts[GROUP_SIZE];
    local int are_missing;
    Team team = whole_group();
    team.segment = divmod(&team.line, args.lines.segments);
    const Line line = line_at(&args.lines, team.line, VEC);
    const uint count = args.lines.segments.value, own = team.segment;
    const Words published = (Words)TENSOR(published) + 4 * team.line * count;

    vec held[VECTORS_PER_ITEM];
    for (;; team.segment = team.segment + 1 == count ? 0 : team.segment + 1) {
        hold(TENSOR(src), team, line, held);
        if (team.member == 0 && team.segment == own)
            are_missing = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        publish_part(team, published, summarize(&args, team, line, temp_storage, held));
        if (team.segment == own && await_parts(team, published, count, parts, &are_missing))
            break;
    }
    const Weights weights = WEIGHTS;
    apply(&args, &weights, TENSOR(dst), team, line, held, merge(&args, team, temp_storage, parts, count));
}
