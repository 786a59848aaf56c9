// Normalizing the lines of a tensor by two statistics: first a center, then a spread, which is a sum of terms measured
// from the center. For softmax they are the maximum and the sum of exponentials.
//
// With LANES_ALONG, a vector holds neighbours in one line and a statistic is a float. Otherwise a vector holds one
// element each of neighbouring lines, and a statistic is a vector too. Either way no axis needs a permuted copy.
#pragma once

#include "args/normalize.h"
#include "vector.h"

enum { softmax, log_softmax };

#if LANES_ALONG
typedef float Stat;
#define ADVANCE VEC
#else
typedef vec Stat;
#define ADVANCE 1
#endif

typedef struct {
    Stat center, spread;
} Summary;

// Finite, so that a stretch of -inf gives terms of 0 and not NaN.
#define NO_CENTER (-FLT_MAX)
#define MERGE_CENTERS(a, b) fmax(a, b)

INLINE vec term(const NormalizeArgs* args, vec x, Stat center) { return exp2(args->beta * M_LOG2E_F * (x - center)); }

/// The spread of a part of a line, had it been measured from `center`.
INLINE Stat recenter(const NormalizeArgs* args, Summary part, Stat center) {
    return part.spread * exp2(args->beta * M_LOG2E_F * (part.center - center));
}

INLINE vec normalized(const NormalizeArgs* args, vec x, Summary line) {
    return KIND == log_softmax ? args->beta * (x - line.center) - log(line.spread)
                               : term(args, x, line.center) * (1 / line.spread);
}

INLINE Stat center_of(vec centers) {
#if LANES_ALONG
    const Lanes all = {centers};
    float center = all.lanes[0];
    UNROLL
    for (int i = 1; i < VEC; ++i)
        center = MERGE_CENTERS(center, all.lanes[i]);
    return center;
#else
    return centers;
#endif
}

INLINE Stat spread_of(vec terms) {
#if LANES_ALONG
    return sum_lanes(terms);
#else
    return terms;
#endif
}

/// One line, or VEC neighbouring ones. Past the last, a line of no elements.
typedef struct {
    uint dst_at, src_at;
    int length, neighbours;
    Step dst_lanes, src_lanes;
} Line;

INLINE Line line_at(const NormalizeArgs* args, uint index) {
    const Chunk start = sweep_to(&args->lines, index, LANES_ALONG ? 1 : VEC);
    const Line line = {start.at.s0,
                       start.at.s1,
                       index < args->lines.count ? args->length : 0,
                       start.count,
                       LANES_ALONG ? args->dst_step : args->lines.steps[0],
                       LANES_ALONG ? args->src_step : args->lines.steps[1]};
    return line;
}

#if CPU_SHAPED

INLINE int lanes_at(Line line, uint position) { return LANES_ALONG ? line.length - position : line.neighbours; }

/// `value`, with `fill` wherever the line has ended.
INLINE vec within(Line line, uint position, vec value, float fill) {
    return position + ADVANCE <= line.length ? value : first_lanes(value, lanes_at(line, position), fill);
}

INLINE vec read_line(const NormalizeArgs* args, Source src, Line line, uint position) {
    return gather(TYPE, src, line.src_at + position * args->src_step.stride, line.src_lanes, lanes_at(line, position));
}

INLINE void write_line(const NormalizeArgs* args, Target dst, Line line, uint position, vec value) {
    scatter(TYPE, dst, line.dst_at + position * args->dst_step.stride, line.dst_lanes, lanes_at(line, position), value);
}

#else // The host narrows VEC until every vector is whole. With no branch between them, the loads overlap.

INLINE vec within(Line line, uint position, vec value, float fill) { return position < line.length ? value : fill; }

INLINE vec read_line(const NormalizeArgs* args, Source src, Line line, uint position) {
    return load_vec(TYPE, src, position < line.length ? line.src_at + position * args->src_step.stride : 0);
}

INLINE void write_line(const NormalizeArgs* args, Target dst, Line line, uint position, vec value) {
    if (position < line.length)
        store_vec(TYPE, dst, line.dst_at + position * args->dst_step.stride, value);
}

#endif
