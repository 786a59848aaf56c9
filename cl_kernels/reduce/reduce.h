// One pass of a reduction: each segment of each line becomes one value. The FIRST pass reads the caller's tensor and
// the LAST writes it; between them, values are `scalar_t`. With HAS_AUX, an integer travels beside each:
//
//     argmin, argmax    its position
//     l2                an exponent e: the sum of squares is the value times 4^e, so that it stays in range
//     mean of s64       the sum of the upper halves, while the value is that of the lower ones, so that neither wraps
#pragma once

#include "quantize.h"
#include "reduce/lines.h"

enum {
    reduce_sum,
    reduce_mean,
    reduce_sum_square,
    reduce_prod,
    reduce_min,
    reduce_max,
    reduce_argmin,
    reduce_argmax,
    reduce_l2
};

#define IS_ARG (KIND == reduce_argmin || KIND == reduce_argmax)
#define IN_HALVES (KIND == reduce_mean && HAS_AUX)
#define LEAST_EXPONENT (-126)
#define WANTS_LEAST (KIND == reduce_min || KIND == reduce_argmin)
#define WANTS_GREATEST (KIND == reduce_max || KIND == reduce_argmax)
#define REDUCE_PARAMETERS INPUT(src), INPUT(src_aux), OUTPUT(dst), OUTPUT(dst_aux), SCALARS(ReduceArgs args)

// A position has the width of a lane, so that one comparison selects both.
#if INTEGER_SCALAR
#define AUX long
#define GREATEST LONG_MAX
#define LEAST LONG_MIN
#else
#define AUX int
#define GREATEST INFINITY
#define LEAST (-INFINITY)
#endif
#define IDENTITY (WANTS_LEAST ? GREATEST : WANTS_GREATEST ? LEAST : KIND == reduce_prod ? 1 : 0)
#define NO_AUX (IS_ARG ? INT_MAX : KIND == reduce_l2 ? LEAST_EXPONENT : 0)

typedef VECTOR_OF(AUX) Aux;

typedef union {
    Aux whole;
    AUX lanes[VEC];
} PlaceLanes;

/// Among equals the lowest index wins; to prefer the last, indices are stored complemented.
typedef struct {
    vec value;
    Aux aux;
} Partial;

INLINE void clear(Partial* partial) {
    partial->value = IDENTITY;
    partial->aux = NO_AUX;
}

/// For an exponent that a normal float has.
INLINE vec power_of_two(Aux exponent) {
    return TO_VEC(VECTOR_OF(as_float)(VECTOR_OF(convert_int)(exponent + 127) << 23));
}

/// The value of a sum of squares, at an exponent that is no less than its own.
INLINE vec at_exponent(vec value, Aux own, Aux exponent) {
    return value * power_of_two(max(2 * (own - exponent), (Aux)LEAST_EXPONENT));
}

INLINE void merge(Partial* a, Partial b) {
    if (KIND == reduce_l2) {
        const Aux exponent = max(a->aux, b.aux);
        a->value = at_exponent(a->value, a->aux, exponent) + at_exponent(b.value, b.aux, exponent);
        a->aux = exponent;
        return;
    }
    if (!WANTS_LEAST && !WANTS_GREATEST) {
        a->value = KIND == reduce_prod ? a->value * b.value : a->value + b.value;
        a->aux += IN_HALVES ? b.aux : (Aux)0;
        return;
    }
    // A NaN is unequal to itself, and beats every number.
    const Aux a_is_nan = a->value != a->value;
    const Aux b_is_nan = b.value != b.value;
    Aux b_wins = (WANTS_LEAST ? b.value < a->value : b.value > a->value) || (b_is_nan && !a_is_nan);
    if (IS_ARG)
        b_wins = b_wins || ((a->value == b.value || (a_is_nan && b_is_nan)) && b.aux < a->aux);
    a->value = b_wins ? b.value : a->value;
    a->aux = b_wins ? b.aux : a->aux;
}

/// An element in the form that a value and its `aux` take together.
INLINE Partial with_aux(vec value) {
#if INTEGER_SCALAR
    const Partial halves = {value & 0xFFFFFFFFL, value >> 32};
    return halves;
#else
    const Aux exponent = clamp((VECTOR_OF(as_int)(fabs(value)) >> 23) - 127, (Aux)LEAST_EXPONENT, (Aux)126);
    const vec scaled = value * power_of_two(-exponent);
    const Partial square = {scaled * scaled, exponent};
    return square;
#endif
}

INLINE Partial read_partial(const ReduceArgs* args, const OperandTensors* operands, SrcPtr src, SrcPtr auxes, Line line,
                            uint position) {
    vec value = read_src(&args->prologue, operands, src, line, position);
    if (FIRST && QUANTIZED)
        value = (value - (scalar_t)args->src.zero_point) * (scalar_t)args->src.scale;
    if (FIRST && KIND == reduce_sum_square)
        value *= value;
    if (FIRST && HAS_AUX && !IS_ARG)
        return with_aux(within(line, position, value, 0));

    PlaceLanes aux;
    UNROLL
    for (int i = 0; i < VEC; ++i) {
        const uint own = position + (LANES_ALONG ? i : 0);
        const bool in_bounds = HAS_AUX && own < line.length && (LANES_ALONG || i < line.neighbours);
        const uint at = line.src_at + position * line.src_stride + i * line.src_lanes.stride;
        aux.lanes[i] = !in_bounds           ? NO_AUX
                       : !FIRST             ? ((global const long*)auxes)[at]
                       : args->prefers_last ? ~(int)own
                                            : (int)own;
    }
    const Partial partial = {within(line, position, value, IDENTITY), aux.whole};
    return partial;
}

INLINE Partial lane_of(Partial partial, int i) {
    const Lanes values = {partial.value};
    const PlaceLanes auxes = {partial.aux};
    const Partial one = {values.lanes[i], auxes.lanes[i]};
    return one;
}

/// If lanes run along the line, each ends up with the result of them all.
INLINE Partial merge_lanes(Partial partial) {
    if (!LANES_ALONG)
        return partial;
    Partial total = lane_of(partial, 0);
    UNROLL
    for (int i = 1; i < VEC; ++i)
        merge(&total, lane_of(partial, i));
    return total;
}

#if INTEGER_SCALAR
/// Long division, 32 bits at a time, rounding down. A negative quotient is then moved towards zero.
INLINE vec mean_of_halves(Partial sum, long count) {
    const vec upper = sum.aux + (sum.value >> 32);
    const vec high = upper / count - (upper % count < 0 ? (vec)1 : (vec)0);
    const vec rest = (upper - high * count) << 32 | (sum.value & 0xFFFFFFFFL);
    return (high << 32) + rest / count + (upper < 0 && rest % count != 0 ? (vec)1 : (vec)0);
}
#endif

INLINE vec final_value(const ReduceArgs* args, Partial partial) {
    const vec total = partial.value;
#if INTEGER_SCALAR
    if (IN_HALVES)
        return mean_of_halves(partial, args->count);
#else
    if (KIND == reduce_l2)
        return sqrt(total) * power_of_two(partial.aux);
#endif
    if (QUANTIZED) {
        const floats real = div_rn(VECTOR_OF(convert_float)(total), (float)args->count) * args->unit;
        return TO_VEC(clamp(quantize_to(DST_TYPE, real, args->dst), -256.0f, 256.0f));
    }
    return KIND == reduce_mean ? total / (scalar_t)args->count : total;
}

/// A lane at a time, since there are few results and the operands may lie in any way.
INLINE vec with_epilogue(const ReduceArgs* args, const OperandTensors* operands, vec value, uint at, uint stride,
                         int count) {
#ifdef EPILOGUE
    Lanes results = {value};
    for (int i = 0; i < min(count, VEC); ++i) {
        Lanes one;
        one.whole = fused_epilogue(&args->epilogue, operands, results.lanes[i], at + i * stride, 1);
        results.lanes[i] = one.lanes[0];
    }
    return results.whole;
#else
    return value;
#endif
}

INLINE void write_partial(const ReduceArgs* args, const OperandTensors* operands, DstPtr dst, DstPtr auxes, Line line,
                          uint segment, Partial partial) {
    const uint at = line.dst_at + segment * line.dst_stride;
    const LaneStride step = {line.dst_lanes.stride, false};
    const int count = LANES_ALONG ? 1 : line.neighbours;
    if (!(LAST && IS_ARG))
        store_strided(DST_TYPE, dst, at, step, count,
                      LAST ? with_epilogue(args, operands, final_value(args, partial), at, step.stride, count)
                           : partial.value);
    const PlaceLanes aux = {partial.aux};
    UNROLL_LANES
    for (int i = 0; i < VEC; ++i)
        if ((LAST ? IS_ARG : HAS_AUX) && i < count)
            ((global long*)auxes)[at + i * step.stride] = LAST && args->prefers_last ? ~aux.lanes[i] : aux.lanes[i];
}
