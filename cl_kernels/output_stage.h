// What turns the finished sum of a product into a stored value. With QUANTIZED, lanes are ints.
#pragma once

#include "vector.h"

#if QUANTIZED

INLINE long round_once(int sum, int multiplier, int shift) {
    const long product = (long)sum * multiplier;
    const long whole = product >> (31 + shift);
    const long past_half = product - (whole << (31 + shift)) - (1L << (30 + shift));
    // The multiplier is up to half a unit off, so a true tie lands within half of the sum.
    return whole + (abs(past_half) <= abs(sum) / 2 ? whole & 1 : past_half > 0);
}

INLINE long round_twice(int sum, int multiplier, int shift) {
    const long high = ((long)convert_int_sat((long)sum << max(-shift, 0)) * multiplier + (1L << 30)) >> 31;
    return shift <= 0 ? high : (high + (1L << (shift - 1)) - (high < 0)) >> shift;
}

INLINE int in_range(const OutputStageArgs* args, long scaled) {
    return min(max(scaled + args->zero, (long)args->lowest), (long)args->highest);
}

/// `table` has a multiplier and a shift for each channel. The first `count` lanes are at `at`, `stride` apart.
INLINE vec output_stage(const OutputStageArgs* args, vec sums, Source table, uint at, uint stride, int count) {
    if (DST_TYPE == s32)
        return max(sums, (vec)args->lowest); // Oclgrind misreads a scalar here.
    int2 by[VEC];
    EACH_LANE
    for (int i = 0; i < VEC; ++i)
        by[i] = (int2)(args->multiplier, args->shift);
    if (args->per_channel) {
        EACH_LANE
        for (int i = 0; i < VEC; ++i)
            by[i] = ((global const int2*)table)[i < count ? at + i * stride : 0];
    }
    // Branches stay outside the loops, so that the lanes' long chains of arithmetic overlap.
    Lanes values = {sums};
    if (args->rounding == ROUND_ONCE) {
        EACH_LANE
        for (int i = 0; i < VEC; ++i)
            values.lanes[i] = in_range(args, round_once(values.lanes[i], by[i].s0, by[i].s1));
    } else {
        EACH_LANE
        for (int i = 0; i < VEC; ++i)
            values.lanes[i] = in_range(args, round_twice(values.lanes[i], by[i].s0, by[i].s1));
    }
    return values.whole;
}

#else

#include "activation.h"

INLINE vec output_stage(const OutputStageArgs* args, vec sums, Source table, uint at, uint stride, int count) {
    return activate(sums, args->activation);
}

#endif

/// Stored values less their zero point, so that padding is 0 and the sums need no correction.
INLINE vec centered(vec stored, int zero) { return QUANTIZED ? stored - (lane)zero : stored; }
