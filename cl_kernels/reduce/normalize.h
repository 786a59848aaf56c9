// Normalizing lines by their statistics: a maximum, for layer_norm a mean, and a sum of terms.
//
//     KIND                             maximum                                   term
//     softmax, log_softmax             max x                                     exp(beta (x - maximum))
//     l2_norm, rms_norm, layer_norm    max |x|, rounded down to a power of two   (x / maximum - mean)^2
//
// The norms take the maximum as their unit, which is exact, and keeps every sum and square from overflowing.
#pragma once

#include "activation.h"
#include "quantize.h"
#include "reduce/lines.h"

enum { softmax, log_softmax, layer_norm, l2_norm, rms_norm };

#define IS_SOFTMAX (KIND == softmax || KIND == log_softmax)
#define WEIGHT_PARAMETERS INPUT(scale), INPUT(bias)

/// What turns normalized values into results.
typedef struct {
    SrcPtr scale, bias;
    OperandTensors operands;
} Weights;
#define WEIGHTS                                                                                                        \
    { TENSOR(scale), TENSOR(bias), FUSED_TENSORS }

// A statistic of one line, or of each of a vector's lines.
#if LANES_ALONG
#define STAT(name) name
#else
#define STAT(name) VECTOR_OF(name)
#endif
typedef STAT(float) Stat;

// The mean is measured twice, the second time from the first. Otherwise its rounding error would be all that a constant
// line had to normalize.
#define MEAN_PASSES (KIND == layer_norm ? 2 : 0)

typedef struct {
    Stat max_value, mean, term_sum;
} LineStats;

/// It is finite, so that a stretch of -inf gives terms of 0; and keeps epsilon over its square from overflowing.
INLINE float initial_max(const NormalizeArgs* args) {
    return IS_SOFTMAX ? -FLT_MAX : fmax(sqrt(args->epsilon), 0x1p-100f);
}

/// What the maximum is taken of.
INLINE vec height(vec x) { return IS_SOFTMAX ? x : fabs(x); }

INLINE Stat max_from(Stat highest) {
    // The cap keeps the reciprocal a normal number.
    return IS_SOFTMAX ? highest : STAT(as_float)(STAT(as_uint)(fmin(highest, 0x1p100f)) & 0x7F800000U);
}

/// In two statements, so that they do not contract: Intel's CPU runtime would then lose the mean across a barrier.
/// The product is exact, so the value is the same.
INLINE vec deviation(vec x, LineStats line) {
    const vec scaled = x * (1 / line.max_value);
    return scaled - line.mean;
}

INLINE vec term(const NormalizeArgs* args, vec x, LineStats line) {
    if (!IS_SOFTMAX)
        return deviation(x, line) * deviation(x, line);
    // A subnormal term would round to an f16 of 0 anyway.
    const vec power = args->beta * M_LOG2E_F * (x - line.max_value);
    return DST_TYPE == f16 && !HAS_EPILOGUE ? exp2_ftz(power) : fast_exp2(power);
}

INLINE Stat mean_of_part(LineStats part, LineStats line) { return part.mean * (part.max_value / line.max_value); }

/// The sum of the terms of `count` elements of a line, had it been measured with the whole line's maximum and mean.
INLINE Stat term_sum_of_part(const NormalizeArgs* args, LineStats part, float count, LineStats line) {
    const Stat ratio = part.max_value / line.max_value;
    const Stat shift = mean_of_part(part, line) - line.mean;
    return IS_SOFTMAX ? part.term_sum * exp2(args->beta * M_LOG2E_F * (part.max_value - line.max_value))
                      : part.term_sum * ratio * ratio + count * shift * shift;
}

INLINE vec normalized(const NormalizeArgs* args, vec x, LineStats line) {
    const Stat epsilon = fmax(args->epsilon / line.max_value / line.max_value, FLT_MIN);
    switch (KIND) {
    case softmax: return term(args, x, line) * (1 / line.term_sum);
    case log_softmax: return args->beta * (x - line.max_value) - log(line.term_sum);
    case l2_norm: return deviation(x, line) * rsqrt(line.term_sum < epsilon ? epsilon : line.term_sum);
    default: return deviation(x, line) * rsqrt(line.term_sum / (float)args->lines.length + epsilon);
    }
}

/// A weight for each position along the line.
INLINE vec read_weights(int type, SrcPtr weights, LaneStride step, Line line, uint position) {
    if (!LANES_ALONG || step.stride == 0)
        return load(type, weights, position < line.length ? position * step.stride : 0);
#if DST_DENSE
    return load_strided(type, weights, position, (LaneStride){1, true}, lanes_at(line, position));
#else
    const Line row = {
        .length = line.length, .neighbours = line.neighbours, .src_stride = step.stride, .src_lanes = step};
    return read_line(type, weights, row, position);
#endif
}

/// From the normalized values `y`.
INLINE vec result_of(const NormalizeArgs* args, const Weights* weights, Line line, uint position, vec y) {
    if (KIND == layer_norm || KIND == rms_norm) {
        y *= read_weights(SCALE_TYPE, weights->scale, args->scale_step, line, position);
        if (args->has_bias)
            y += read_weights(BIAS_TYPE, weights->bias, args->bias_step, line, position);
    }
    y = fused_epilogue(&args->epilogue, &weights->operands, y, line.dst_at + position * line.dst_stride,
                       lanes_at(line, position));
    return quantize_to(DST_TYPE, y, args->dst);
}

INLINE vec result_at(const NormalizeArgs* args, const Weights* weights, Line line, uint position, vec x,
                     LineStats summary) {
    return result_of(args, weights, line, position, normalized(args, x, summary));
}
