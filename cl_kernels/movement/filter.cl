// Resizing one axis by a table that has, for each position, its first tap and the weights of all.
#include "movement/interpolate.h"

#define OUTSIDE INT_MIN

KERNEL void weigh_taps(OUTPUT(firsts), OUTPUT(weights), SCALARS(AxisFilterArgs args)) {
    const uint position = get_global_id(0);
    if (position >= args.outputs)
        return;
    const long denominator = read_i64(args.map.denominator), last = args.map.input - 1;
    const long numerator = position * read_i64(args.map.slope) + read_i64(args.map.intercept);
    const long below = numerator / denominator - (numerator % denominator < 0),
               remainder = numerator - below * denominator;
    const bool is_outside = args.crops && (below < 0 || below > last || (below == last && remainder > 0));
    const int before =
        args.mode == INTERPOLATE_NEAREST ? -(remainder >= read_i64(args.map.round_up_from)) : args.taps / 2 - 1;
    const int first = is_outside ? 0 : below - before;
    ((global int*)TENSOR(firsts))[position] = is_outside ? OUTSIDE : first;

    global float* const weights = (global float*)TENSOR(weights) + position;
    const float fraction = div_rn(remainder, denominator);
    float sum = 0;
    for (int tap = 0; tap < args.taps; ++tap) {
        const bool counts = !args.exclude_outside || (first + tap >= 0 && first + tap <= last);
        sum += weights[tap * args.outputs] =
            counts ? weight_at(args.mode, (tap - before - fraction) * args.scale, args.cubic_coeff_a) : 0;
    }
    for (int tap = 0; tap < args.taps; ++tap)
        weights[tap * args.outputs] = div_rn(weights[tap * args.outputs], sum);
}

KERNEL void filter(INPUT(src), INPUT(firsts), INPUT(weights), OUTPUT(dst), SCALARS(AxisFilterArgs args)) {
    if (get_global_id(0) >= args.count)
        return;
    const uint4 at = offsets_at(&args.elements, get_global_id(0));
    const int first = ((global const int*)TENSOR(firsts))[at.s2];
    float sum = first == OUTSIDE ? args.outside : 0;
    for (int tap = 0; tap < args.taps && first != OUTSIDE; ++tap) {
        const float weight = load(f32, TENSOR(weights), tap * args.outputs + at.s2);
        const float value =
            load(SRC_TYPE, TENSOR(src), at.s1 + clamp(first + tap, 0, args.map.input - 1) * args.map.stride);
        sum += weight != 0 ? weight * value : 0;
    }
    store(DST_TYPE, TENSOR(dst), at.s0, is_float(DST_TYPE) ? sum : rint(sum));
}
