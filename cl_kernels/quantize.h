// Between real values and the integers that stand for them. For a floating-point type these change nothing.
#pragma once

#include "vector.h"

INLINE bool is_float(int type) { return type == f32 || type == f16 || type == bf16; }

/// OpenCL's division may be 2.5 ulp off, which would decide ties at random. One correction rounds it properly.
INLINE floats div_rn(floats x, floats y) {
    const floats estimate = x / y;
    const floats corrected = fma(fma(-estimate, y, x), 1 / y, estimate);
    return isfinite(corrected) ? corrected : estimate;
}

/// The same for one number.
INLINE float quotient(float x, float y) {
    const union {
        floats whole;
        float first;
    } lanes = {div_rn(x, y)};
    return lanes.first;
}

INLINE floats round_to_even(floats x) {
#if CPU_VARIANT // PoCL's `rint` goes lane by lane. From 2^23 on, every float is an integer.
    const floats rounder = x < 0 ? (floats)-0x1p23f : (floats)0x1p23f;
    return fabs(x) < 0x1p23f ? x + rounder - rounder : x;
#else
    return rint(x);
#endif
}

/// The store saturates it.
INLINE floats quantize(floats real, floats scale, floats zero_point) {
    return isnan(real) ? zero_point : round_to_even(div_rn(real, scale)) + zero_point;
}

INLINE floats dequantize(int type, floats stored, QuantParams params) {
    return is_float(type) ? stored : (stored - params.zero_point) * params.scale;
}

INLINE floats quantize_to(int type, floats real, QuantParams params) {
    return is_float(type) ? real : quantize(real, params.scale, params.zero_point);
}
