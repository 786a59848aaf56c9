// A line that is one team's segment is read once and written once. A longer one takes three launches: summarize each
// segment, merge the summaries, apply.
#define PARTS_MEMORY global
#include "reduce/normalize_segments.h"

/// Nothing has used them since the last run, so they come from memory, which takes as long as all else.
INLINE void prefetch_weights(int type, SrcPtr weights, LaneStride step, uint length) {
    const uint position = get_local_id(0) * CACHE_LINE / element_size(type);
    if (position < length)
        prefetch_line(weights + position * step.stride * element_size(type));
}

/// Only this one takes a prologue. `kept` is optional, and gets what that gives.
KERNEL void normalize_lines(INPUT_IN_PLACE(src), WEIGHT_PARAMETERS, OUTPUT(dst), OUTPUT(kept),
                            SCALARS(NormalizeArgs args)) {
    local Stat temp_storage[STATISTICS * GROUP_SIZE];
    const Team team = own_team(&args.lines, get_group_id(0), true);
    const Line line = line_at(&args.lines, team.line, VEC);
    vec held[VECTORS_PER_ITEM];
    const Weights weights = WEIGHTS;
    if (KIND == layer_norm || KIND == rms_norm) {
        prefetch_weights(SCALE_TYPE, weights.scale, args.scale_step, args.lines.length);
        prefetch_weights(BIAS_TYPE, weights.bias, args.bias_step, args.has_bias ? args.lines.length : 0);
    }
    EACH_HELD (i) {
        held[i] = read_src(&args.prologue, &weights.operands, TENSOR(src), line, position_of(team, i));
    }
    EACH_HELD (i) {
        if (HAS_PROLOGUE && IS_PRESENT(kept) && position_of(team, i) < line.length)
            store_vec(SRC_TYPE, TENSOR(kept), line.src_at + position_of(team, i) * line.src_stride, held[i]);
    }
    apply(&args, &weights, TENSOR(dst), team, line, held, summarize(&args, team, line, temp_storage, held));
}

KERNEL void summarize_segments(INPUT(src), OUTPUT(parts), SCALARS(NormalizeArgs args)) {
    local Stat temp_storage[STATISTICS * GROUP_SIZE];
    const Team team = own_team(&args.lines, get_group_id(0), false);
    const Line line = line_at(&args.lines, team.line, VEC);
    vec held[VECTORS_PER_ITEM];
    hold(TENSOR(src), team, line, held);
    const LineStats summary = summarize(&args, team, line, temp_storage, held);
    if (team.member == 0 && line.length > 0)
        ((global LineStats*)TENSOR(parts))[team.line * args.lines.segments.value + team.segment] = summary;
}

KERNEL void merge_segments(INPUT(parts), OUTPUT(summaries), SCALARS(NormalizeArgs args)) {
    local Stat temp_storage[STATISTICS * GROUP_SIZE];
    const Team team = own_team(&args.lines, get_group_id(0), true);
    const uint count = team.line < args.lines.starts.count ? args.lines.segments.value : 0;
    const LineStats summary =
        merge(&args, team, temp_storage, (global const LineStats*)TENSOR(parts) + team.line * count, count);
    if (team.member == 0 && count > 0)
        ((global LineStats*)TENSOR(summaries))[team.line] = summary;
}

KERNEL void normalize_segments(INPUT_IN_PLACE(src), WEIGHT_PARAMETERS, INPUT(summaries), OUTPUT(dst),
                               SCALARS(NormalizeArgs args)) {
    // Backwards, to start with what the first launch has left in the cache.
    const Team team = own_team(&args.lines, get_num_groups(0) - 1 - get_group_id(0), false);
    if (team.line >= args.lines.starts.count)
        return;
    const Line line = line_at(&args.lines, team.line, VEC);
    vec held[VECTORS_PER_ITEM];
    hold(TENSOR(src), team, line, held);
    const Weights weights = WEIGHTS;
    apply(&args, &weights, TENSOR(dst), team, line, held, ((global const LineStats*)TENSOR(summaries))[team.line]);
}
