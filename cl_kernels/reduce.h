// One pass of a reduction: each segment of each line becomes one value. The FIRST pass reads the caller's tensor and
// the LAST writes it; between them, values have the type of a lane. With HAS_PLACES, an integer travels beside each:
//
//     argmin, argmax    its position
//     l2                an exponent e: the sum of squares is the value times 4^e, so that it stays in range
//     mean of s64       the sum of the upper halves, while the value is that of the lower ones, so that neither wraps
#pragma once

#include "lines.h"
#include "quantize.h"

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
#define IN_HALVES (KIND == reduce_mean && HAS_PLACES)
#define LEAST_EXPONENT (-126)
#define WANTS_LEAST (KIND == reduce_min || KIND == reduce_argmin)
#define WANTS_GREATEST (KIND == reduce_max || KIND == reduce_argmax)
#define REDUCE_PARAMETERS INPUT(src), INPUT(src_places), OUTPUT(dst), OUTPUT(dst_places), const ReduceArgs args

// A position has the width of a lane, so that one comparison selects both.
#if INTEGER_LANES
#define PLACE long
#define GREATEST LONG_MAX
#define LEAST LONG_MIN
#else
#define PLACE int
#define GREATEST INFINITY
#define LEAST (-INFINITY)
#endif
#define NEUTRAL (WANTS_LEAST ? GREATEST : WANTS_GREATEST ? LEAST : KIND == reduce_prod ? 1 : 0)
#define NO_PLACE (IS_ARG ? INT_MAX : KIND == reduce_l2 ? LEAST_EXPONENT : 0)

typedef WIDE(PLACE) Places;

typedef union {
    Places whole;
    PLACE lanes[VEC];
} PlaceLanes;

/// Among equals the lowest place wins; to prefer the last, places are stored complemented.
typedef struct {
    vec value;
    Places place;
} Partial;

INLINE void clear(Partial* partial) {
    partial->value = NEUTRAL;
    partial->place = NO_PLACE;
}

/// For an exponent that a normal float has.
INLINE vec power_of_two(Places exponent) { return TO_VEC(WIDE(as_float)(WIDE(convert_int)(exponent + 127) << 23)); }

/// The value of a sum of squares, at an exponent that is no less than its own.
INLINE vec at_exponent(vec value, Places own, Places exponent) {
    return value * power_of_two(max(2 * (own - exponent), (Places)LEAST_EXPONENT));
}

INLINE void merge(Partial* a, Partial b) {
    if (KIND == reduce_l2) {
        const Places exponent = max(a->place, b.place);
        a->value = at_exponent(a->value, a->place, exponent) + at_exponent(b.value, b.place, exponent);
        a->place = exponent;
        return;
    }
    if (!WANTS_LEAST && !WANTS_GREATEST) {
        a->value = KIND == reduce_prod ? a->value * b.value : a->value + b.value;
        a->place += IN_HALVES ? b.place : (Places)0;
        return;
    }
    // A NaN is unequal to itself, and beats every number.
    const Places a_is_nan = a->value != a->value;
    const Places b_is_nan = b.value != b.value;
    Places b_wins = (WANTS_LEAST ? b.value < a->value : b.value > a->value) || (b_is_nan && !a_is_nan);
    if (IS_ARG)
        b_wins = b_wins || ((a->value == b.value || (a_is_nan && b_is_nan)) && b.place < a->place);
    a->value = b_wins ? b.value : a->value;
    a->place = b_wins ? b.place : a->place;
}

/// An element in the form that a value and a place take together.
INLINE Partial with_place(vec value) {
#if INTEGER_LANES
    const Partial halves = {value & 0xFFFFFFFFL, value >> 32};
    return halves;
#else
    const Places exponent = clamp((WIDE(as_int)(fabs(value)) >> 23) - 127, (Places)LEAST_EXPONENT, (Places)126);
    const vec scaled = value * power_of_two(-exponent);
    const Partial square = {scaled * scaled, exponent};
    return square;
#endif
}

INLINE Partial read_partial(const ReduceArgs* args, Source src, Source places, Line line, uint position) {
    vec value = read_line(SRC_TYPE, src, line, position);
    if (FIRST && QUANTIZED)
        value = (value - (lane)args->src.zero) * (lane)args->src.scale;
    if (FIRST && KIND == reduce_sum_square)
        value *= value;
    if (FIRST && HAS_PLACES && !IS_ARG)
        return with_place(within(line, position, value, 0));

    PlaceLanes place;
    UNROLL
    for (int i = 0; i < VEC; ++i) {
        const uint own = position + (LANES_ALONG ? i : 0);
        const bool exists = HAS_PLACES && own < line.length && (LANES_ALONG || i < line.neighbours);
        const uint at = line.src_at + position * line.src_stride + i * line.src_lanes.stride;
        place.lanes[i] = !exists              ? NO_PLACE
                         : !FIRST             ? ((global const long*)places)[at]
                         : args->prefers_last ? ~(int)own
                                              : (int)own;
    }
    const Partial partial = {within(line, position, value, NEUTRAL), place.whole};
    return partial;
}

INLINE Partial lane_of(Partial partial, int i) {
    const Lanes values = {partial.value};
    const PlaceLanes places = {partial.place};
    const Partial one = {values.lanes[i], places.lanes[i]};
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

#if INTEGER_LANES
/// Long division, 32 bits at a time, rounding down. A negative quotient is then moved towards zero.
INLINE vec mean_of_halves(Partial sum, long count) {
    const vec upper = sum.place + (sum.value >> 32);
    const vec high = upper / count - (upper % count < 0 ? (vec)1 : (vec)0);
    const vec rest = (upper - high * count) << 32 | (sum.value & 0xFFFFFFFFL);
    return (high << 32) + rest / count + (upper < 0 && rest % count != 0 ? (vec)1 : (vec)0);
}
#endif

INLINE vec final_value(const ReduceArgs* args, Partial partial) {
    const vec total = partial.value;
#if INTEGER_LANES
    if (IN_HALVES)
        return mean_of_halves(partial, args->count);
#else
    if (KIND == reduce_l2)
        return sqrt(total) * power_of_two(partial.place);
#endif
    if (QUANTIZED) {
        const floats real = divide(WIDE(convert_float)(total), (float)args->count) * args->unit;
        return TO_VEC(clamp(from_real(DST_TYPE, real, args->dst), -256.0f, 256.0f));
    }
    return KIND == reduce_mean ? total / (lane)args->count : total;
}

INLINE void write_partial(const ReduceArgs* args, Target dst, Target places, Line line, uint segment, Partial partial) {
    const uint at = line.dst_at + segment * line.dst_stride;
    const Step step = {line.dst_lanes.stride, false};
    const int count = LANES_ALONG ? 1 : line.neighbours;
    if (!(LAST && IS_ARG))
        scatter(DST_TYPE, dst, at, step, count, LAST ? final_value(args, partial) : partial.value);
    const PlaceLanes place = {partial.place};
    EACH_LANE
    for (int i = 0; i < VEC; ++i)
        if ((LAST ? IS_ARG : HAS_PLACES) && i < count)
            ((global long*)places)[at + i * step.stride] =
                LAST && args->prefers_last ? ~place.lanes[i] : place.lanes[i];
}
