// Normalizing lines by two statistics: first a center, then a spread, which is a sum of terms measured from the center.
//
//     KIND                     center          term
//     softmax, log_softmax     max x           exp(beta (x - center))
//     layer_norm               mean x          (x - center)^2
//     l2_norm, rms_norm        max |x|         (x / center)^2, which cannot overflow
#pragma once

#include "lines.h"
#include "quantize.h"

enum { softmax, log_softmax, layer_norm, l2_norm, rms_norm };

#define IS_SOFTMAX (KIND == softmax || KIND == log_softmax)
#define WEIGHT_PARAMETERS INPUT(scale), INPUT(bias)

// A statistic of one line, or of each of a vector's lines.
#if LANES_ALONG
typedef float Stat;
#else
typedef vec Stat;
#endif

typedef struct {
    Stat center, spread;
} Summary;

// Evidence for the center is gathered from `least_center` up. That is finite, so a stretch of -inf gives terms of 0.
#define MERGE_EVIDENCE(a, b) (KIND == layer_norm ? (a) + (b) : fmax(a, b))

INLINE vec evidence(vec x) { return KIND == l2_norm || KIND == rms_norm ? fabs(x) : x; }

INLINE Stat evidence_of_part(Summary part, float count) {
    return KIND == layer_norm ? part.center * count : part.center;
}

INLINE Stat center_from(Stat evidence, float count) {
    // The cap keeps the reciprocal a normal number.
    return KIND == layer_norm ? evidence / count : IS_SOFTMAX ? evidence : fmin(evidence, 0x1p100f);
}

INLINE vec term(const NormalizeArgs* args, vec x, Stat center) {
    const vec distance = KIND == layer_norm ? x - center : x * (1 / center);
    return IS_SOFTMAX ? exp2(args->beta * M_LOG2E_F * (x - center)) : distance * distance;
}

/// The spread of a part of a line, had it been measured from `center`.
INLINE Stat recenter(const NormalizeArgs* args, Summary part, float count, Stat center) {
    const Stat shift = part.center - center;
    const Stat ratio = part.center / center;
    return IS_SOFTMAX           ? part.spread * exp2(args->beta * M_LOG2E_F * shift)
           : KIND == layer_norm ? part.spread + count * shift * shift
                                : part.spread * ratio * ratio;
}

INLINE vec normalized(const NormalizeArgs* args, vec x, Summary line) {
    const float count = args->lines.length;
    const Stat unit = 1 / line.center;
    const Stat epsilon = args->epsilon * unit * unit;
    switch (KIND) {
    case softmax: return term(args, x, line.center) * (1 / line.spread);
    case log_softmax: return args->beta * (x - line.center) - log(line.spread);
    case layer_norm: return (x - line.center) * rsqrt(line.spread / count + args->epsilon);
    case rms_norm: return x * unit * rsqrt(line.spread / count + epsilon);
    default: {
        const Stat least = fmax(epsilon, FLT_MIN);
        return x * unit * rsqrt(line.spread < least ? least : line.spread);
    }
    }
}

/// A weight for each position along the line.
INLINE vec read_weights(Source weights, Step step, Line line, uint position) {
    if (!LANES_ALONG || step.stride == 0)
        return load(TYPE, weights, position < line.length ? position * step.stride : 0);
    line.src_at = 0;
    line.src_stride = step.stride;
    line.src_lanes = step;
    return read_line(TYPE, weights, line, position);
}

INLINE vec result_at(const NormalizeArgs* args, Source scale, Source bias, Line line, uint position, vec x,
                     Summary summary) {
    vec y = normalized(args, x, summary);
    if (KIND == layer_norm || KIND == rms_norm) {
        y *= read_weights(scale, args->scale_step, line, position);
        if (args->has_bias)
            y += read_weights(bias, args->bias_step, line, position);
    }
    return from_real(TYPE, y, args->dst);
}

INLINE Stat evidence_of_lanes(vec lanes) {
#if LANES_ALONG
    const Lanes all = {lanes};
    float merged = all.lanes[0];
    UNROLL
    for (int i = 1; i < VEC; ++i)
        merged = MERGE_EVIDENCE(merged, all.lanes[i]);
    return merged;
#else
    return lanes;
#endif
}

INLINE Stat spread_of_lanes(vec terms) {
#if LANES_ALONG
    return sum_lanes(terms);
#else
    return terms;
#endif
}
