// Reading a tensor line by line along any axis, with no permuted copy.
//
// With LANES_ALONG, a vector holds neighbours in one line. Otherwise it holds one element each of neighbouring lines.
// A CPU variant knows from SRC_DENSE and DST_DENSE that its lanes abut, and so saves its loops the test.
#pragma once

#include "args/lines.h"
#include "fused.h"
#include "team.h"

#define ADVANCE (LANES_ALONG ? VEC : 1)

/// One line, or a bundle of neighbouring ones. Past the last, a line of no elements.
typedef struct {
    uint dst_at, src_at;
    uint length;
    int neighbours;
    uint dst_stride, src_stride;
    LaneStride dst_lanes, src_lanes;
} Line;

INLINE Line line_at(const LinesArgs* args, uint index, int bundle) {
    const Chunk start = chunk_at(&args->starts, index, LANES_ALONG ? 1 : bundle);
    const Line line = {start.at.s0,
                       start.at.s1,
                       index < args->starts.count ? args->length : 0,
                       start.count,
                       args->dst_step.stride,
                       args->src_step.stride,
                       LANES_ALONG ? args->dst_step : args->starts.steps[0],
                       LANES_ALONG ? args->src_step : args->starts.steps[1]};
    return line;
}

#if CPU_VARIANT

INLINE int lanes_at(Line line, uint position) { return LANES_ALONG ? line.length - position : line.neighbours; }

/// The same line, for a vector that the caller knows to be whole. What decides how that is read is then constant.
INLINE Line whole_at(Line line, uint position) {
    const LaneStride dense = {1, true};
    const Line whole = {line.dst_at,
                        line.src_at,
                        position + ADVANCE,
                        LANES_ALONG ? line.neighbours : VEC,
                        LANES_ALONG && DST_DENSE ? 1 : line.dst_stride,
                        LANES_ALONG && SRC_DENSE ? 1 : line.src_stride,
                        DST_DENSE ? dense : line.dst_lanes,
                        SRC_DENSE ? dense : line.src_lanes};
    return whole;
}

/// `value`, with `fill` wherever the line has ended.
INLINE vec within(Line line, uint position, vec value, scalar_t fill) {
    return (int)(line.length - position) >= ADVANCE ? value : first_lanes(value, lanes_at(line, position), fill);
}

INLINE vec read_line(int type, SrcPtr src, Line line, uint position) {
    return load_strided(type, src, line.src_at + position * line.src_stride, line.src_lanes, lanes_at(line, position));
}

INLINE void write_line(int type, DstPtr dst, Line line, uint position, vec value) {
    store_strided(type, dst, line.dst_at + position * line.dst_stride, line.dst_lanes, lanes_at(line, position), value);
}

#else // The host narrows VEC until every vector is whole. With no branch between them, the loads overlap.

INLINE int lanes_at(Line line, uint position) { return position < line.length ? VEC : 0; }

INLINE vec within(Line line, uint position, vec value, scalar_t fill) {
    return position < line.length ? value : (vec)fill;
}

INLINE vec read_line(int type, SrcPtr src, Line line, uint position) {
    return load_vec(type, src, position < line.length ? line.src_at + position * line.src_stride : 0);
}

INLINE void write_line(int type, DstPtr dst, Line line, uint position, vec value) {
    if (position < line.length)
        store_vec(type, dst, line.dst_at + position * line.dst_stride, value);
}

#endif

/// What `src` holds, or else what the prologue gives for it.
INLINE vec read_src(const FusedArgs* prologue, const OperandTensors* operands, SrcPtr src, Line line, uint position) {
    if (!HAS_PROLOGUE)
        return read_line(SRC_TYPE, src, line, position);
    return fused_prologue(prologue, operands, 0, line.src_at + position * line.src_stride, lanes_at(line, position));
}

/// Neighbours take neighbouring addresses, so they are in one team if lanes run along the line.
INLINE Team own_team(const LinesArgs* args, uint group, bool takes_whole_line) {
    const uint item = get_local_id(0);
    const uint teams = GROUP_SIZE >> args->team_shift;
    const uint rank = LANES_ALONG ? item >> args->team_shift : item & (teams - 1);

    Team team;
    team.size = 1 << args->team_shift;
    team.member = LANES_ALONG ? item & (team.size - 1) : (item << args->team_shift) / GROUP_SIZE;
    team.spacing = LANES_ALONG ? 1 : teams;
    team.leader = item - team.member * team.spacing;
    team.segment = takes_whole_line ? 0 : divmod(&group, args->segments);
    team.line = group * teams + rank;
    return team;
}
