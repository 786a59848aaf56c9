// Exponentials of x <= 0. A CPU driver's own take several times as long, for cases that these handle with no branch.
#pragma once

#include "vector.h"

#if CPU_DEVICE
/// Adding it rounds to a whole number, and leaves in the lowest bits the exponent of that power of two, times 2^32.
#define EXPONENT_ROUNDER (0x1.8p23f + 127 + 32)

/// 2^(n + f), from n + EXPONENT_ROUNDER. The polynomial is minimax of the sixth degree, within 2^-25 over
/// [-1/2, 1/2], in Estrin's scheme for its short chains. It is 2^32 too small, so that both factors are normal numbers.
INLINE vec exp2_of_parts(vec rounded, vec f) {
    const float small = 0x1p-32f;
    const vec ff = f * f;
    const vec low = small * 0.693147182f + small * 0.240226477f * f;
    const vec middle = small * 0.0555033237f + small * 0.00961843692f * f;
    const vec high = small * 0.00133988739f + small * 0.00015353362f * f;
    return (small + (low + (middle + high * ff) * ff) * f) * VECTOR_OF(as_float)(VECTOR_OF(as_uint)(rounded) << 23);
}

/// 0 below `least`, as the factor for n = -159 is.
INLINE vec exp2_or_zero(vec x, float least) {
    x = x < least ? (vec)-159 : x;
    const vec rounded = x + EXPONENT_ROUNDER;
    return exp2_of_parts(rounded, x - (rounded - EXPONENT_ROUNDER));
}

/// Cody and Waite's reduction: the first part of ln 2 is so short that its product is exact.
INLINE vec exp_ftz(vec x) {
    x = x < -126 * M_LN2_F ? (vec)-110 : x;
    const vec rounded = x * M_LOG2E_F + EXPONENT_ROUNDER, n = rounded - EXPONENT_ROUNDER;
    return exp2_of_parts(rounded, (x - n * 0.693359375f + n * 2.12194440e-4f) * M_LOG2E_F);
}
#endif

INLINE vec fast_exp2(vec x) {
#if CPU_DEVICE
    return exp2_or_zero(x, -159);
#else
    return exp2(x);
#endif
}

/// A subnormal result may be 0. Each instruction that makes or meets one holds up an x86 core for a hundred cycles.
INLINE vec exp2_ftz(vec x) {
#if HAS_PTX
    Lanes powers = {x};
    UNROLL
    for (int i = 0; i < VEC; ++i)
        powers.lanes[i] = ex2_approx_ftz(powers.lanes[i]);
    return powers.whole;
#elif CPU_DEVICE
    return exp2_or_zero(x, -126);
#else
    return exp2(x);
#endif
}
