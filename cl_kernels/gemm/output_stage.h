// What turns the finished sum of a product into a stored value. With QUANTIZED, lanes are ints.
#pragma once

#include "args/output_stage.h"
#include "fused.h"

#if QUANTIZED

/// A sum with its bias, which 32 bits may not hold.
typedef VECTOR_OF(long) Totals;

INLINE Totals to_totals(vec sums) { return VECTOR_OF(convert_long)(sums); }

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

/// `by` is a multiplier and a shift. A total past 32 bits gives up its lowest bits, and as much of the shift.
INLINE int requantize(const OutputStageArgs* args, int rounding, long total, int2 by) {
    const int high = total >> 31;
    const int excess = 32 - clz(high < 0 ? ~high : high);
    // Past these shifts every sum but 0 saturates, or every sum gives 0.
    const int sum = total >> excess, shift = max(by.s1 - excess, -30);
    const int multiplier = shift > 31 ? 0 : by.s0;
    const long scaled = rounding == ROUND_ONCE ? round_once(sum, multiplier, min(shift, 31))
                                               : round_twice(sum, multiplier, min(shift, 31));
    return min(max(scaled + args->zero_point, (long)args->lowest), (long)args->highest);
}

#if CPU_VARIANT && VEC > 1
/// PoCL's `any` branches on each lane.
INLINE bool is_any_set(vec masks) {
    const Lanes values = {masks};
    int joined = 0;
    EACH (i, VEC)
        joined |= values.lanes[i];
    return joined < 0;
}

/// `requantize` for a whole vector, in floats. They decide every result but those within their error of a tie, or
/// past 32 bits, so it returns whether there was none such.
INLINE bool requantize_in_floats(const OutputStageArgs* args, Totals totals, vec multiplier, vec shift, vec* results) {
    const vec sums = TO_VEC(totals);
    const floats unit = VECTOR_OF(as_float)((127 - 31 - clamp(shift, (vec)-40, (vec)90)) << 23);
    const floats scaled = VECTOR_OF(convert_float)(sums) * (VECTOR_OF(convert_float)(multiplier) * unit);
    const float least = args->lowest - args->zero_point, most = args->highest - args->zero_point;
    const floats raised = scaled > least ? scaled : (floats)least, real = raised < most ? raised : (floats)most;
    const floats rounded = real + 0x1.8p23f - 0x1.8p23f;
    *results = TO_VEC(rounded) + args->zero_point;
    // The first of two roundings may move a value by 2^-shift / 2.
    const floats error = fabs(real) * 0x1p-21f + unit * (args->rounding == ROUND_TWICE ? 0x1p30f : 0);
    return !is_any_set((fabs(real - rounded) + error >= 0.5f) | TO_VEC(to_totals(sums) != totals));
}
#endif

/// `table` has a multiplier and a shift for each channel. The first `count` lanes are at `at`, `stride` apart.
INLINE vec output_stage(const OutputStageArgs* args, const OperandTensors* operands, uint dst_at, Totals totals,
                        SrcPtr table, uint at, uint stride, int count) {
    if (DST_TYPE == s32)
        return max(TO_VEC(totals), (vec)args->lowest); // Oclgrind misreads a scalar here.
#if CPU_VARIANT && VEC > 1
    if (!args->per_channel || (stride == 1 && count >= VEC)) {
        vec multiplier = args->multiplier, shift = args->shift, results;
        if (args->per_channel) {
            const vec low = read_int(table, 2 * (size_t)at), high = read_int(table, 2 * (size_t)at + VEC);
            multiplier = (vec)(low.even, high.even);
            shift = (vec)(low.odd, high.odd);
        }
        if (requantize_in_floats(args, totals, multiplier, shift, &results))
            return results;
    }
#endif
    int2 by[VEC];
    UNROLL_LANES
    for (int i = 0; i < VEC; ++i)
        by[i] = (int2)(args->multiplier, args->shift);
    if (args->per_channel) {
        UNROLL_LANES
        for (int i = 0; i < VEC; ++i)
            by[i] = ((global const int2*)table)[i < count ? at + i * stride : 0];
    }
    // Branches stay outside the loops, so that the lanes' long chains of arithmetic overlap.
    const union {
        Totals whole;
        long lanes[VEC];
    } sums = {totals};
    Lanes values;
    if (args->rounding == ROUND_ONCE) {
        UNROLL_LANES
        for (int i = 0; i < VEC; ++i)
            values.lanes[i] = requantize(args, ROUND_ONCE, sums.lanes[i], by[i]);
    } else {
        UNROLL_LANES
        for (int i = 0; i < VEC; ++i)
            values.lanes[i] = requantize(args, ROUND_TWICE, sums.lanes[i], by[i]);
    }
    return values.whole;
}

#else

typedef vec Totals;

INLINE Totals to_totals(vec sums) { return sums; }

INLINE vec output_stage(const OutputStageArgs* args, const OperandTensors* operands, uint dst_at, Totals totals,
                        SrcPtr table, uint at, uint stride, int count) {
    return fused_epilogue(&args->expression, operands, totals, dst_at, count);
}

#endif

/// Integers take their bias last, as they widen. Floats have theirs by then.
INLINE Totals with_late_bias(vec sums, vec bias) {
    return QUANTIZED ? to_totals(sums) + to_totals(bias) : to_totals(sums);
}

/// Stored values less their zero point, so that padding is 0 and the sums need no correction.
INLINE vec centered(vec stored, int zero_point) { return QUANTIZED ? stored - (scalar_t)zero_point : stored; }
