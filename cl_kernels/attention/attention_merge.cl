// Joins the results of the work-groups that shared the keys, where the last of them cannot. It has few results to make,
// so a TEAM of work-items shares each quad of them.
#define SHARES_AT_ONCE 2
#include "attention/attention_merge.h"

typedef float ReduceValue;
enum { LARGEST, TOTAL, SUMS, VALUES = SUMS + 4 };

INLINE void combine(int what, float* a, float b) { *a = what == LARGEST ? fmax(*a, b) : *a + b; }

#define TEAMS_OF_NEIGHBOURS
#include "all_reduce.h"

KERNEL void attention_merge(INPUT(parts), OUTPUT(dst), SCALARS(AttentionArgs args)) {
    local float temp_storage[VALUES * GROUP_SIZE];
    const Team team = team_of_neighbours(TEAM);
    const uint quads = args.queries * args.quads.value, index = get_global_id(0) / TEAM, head = index / quads;
    const QuadPlace place = place_of_quad(&args, min(head, args.all_heads - 1), index % quads);
    MergedQuad quad;
    merge_shares(&args, TENSOR(parts), place, team.member, TEAM, &quad);
    raise_largest(&quad, team_all_reduce(team, LARGEST, temp_storage, quad.largest));
    quad.total = team_all_reduce(team, TOTAL, temp_storage, quad.total);
    float sums[] = {quad.sum.x, quad.sum.y, quad.sum.z, quad.sum.w};
    EACH (i, 4) {
        sums[i] = team_all_reduce(team, SUMS + i, temp_storage, sums[i]);
    }
    quad.sum = vload4(0, sums);
    if (team.member == 0 && head < args.all_heads)
        store_quad(&args, TENSOR(dst), place, &quad);
}
