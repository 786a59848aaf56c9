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

/// `table` has a multiplier and a shift for each channel. The first `count` lanes are at `at`, `stride` apart.
INLINE vec output_stage(const OutputStageArgs* args, vec sums, Source table, uint at, uint stride, int count) {
    if (DST_TYPE == s32)
        return max(sums, (vec)args->lowest); // Oclgrind misreads a scalar here.
    Lanes values = {sums};
    EACH_LANE
    for (int i = 0; i < VEC; ++i) {
        const int2 by = args->per_channel && i < count ? ((global const int2*)table)[at + i * stride]
                                                       : (int2)(args->multiplier, args->shift);
        const long scaled = args->rounding == ROUND_ONCE ? round_once(values.lanes[i], by.s0, by.s1)
                                                         : round_twice(values.lanes[i], by.s0, by.s1);
        values.lanes[i] = min(max(convert_int_sat(scaled + args->zero), args->lowest), args->highest);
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
