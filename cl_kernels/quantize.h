// Between real values and the integers that stand for them. For a floating-point type these change nothing.
#pragma once

#include "vector.h"

INLINE bool is_float(int type) { return type == f32 || type == f16 || type == bf16; }

/// OpenCL's division may be 2.5 ulp off, which would decide ties at random. One correction rounds it properly.
INLINE floats divide(floats x, floats y) {
    const floats estimate = x / y;
    const floats corrected = fma(fma(-estimate, y, x), 1 / y, estimate);
    return isfinite(corrected) ? corrected : estimate;
}

/// The store saturates it.
INLINE floats quantize(floats real, floats scale, floats zero) {
    return isnan(real) ? zero : rint(divide(real, scale)) + zero;
}

INLINE floats to_real(int type, floats stored, Affine affine) {
    return is_float(type) ? stored : (stored - affine.zero) * affine.scale;
}

INLINE floats from_real(int type, floats real, Affine affine) {
    return is_float(type) ? real : quantize(real, affine.scale, affine.zero);
}
