// dst = ACTIVATION(FUNCTION(a, b)) on real values.
#include "activation.h"
#include "elementwise.h"
#include "quantize.h"

#define BINARY(name) INLINE vec binary_##name(vec a, vec b)

BINARY(add) { return a + b; }
BINARY(sub) { return a - b; }
BINARY(mul) { return a * b; }
BINARY(div) { return a / b; }
BINARY(min) { return a < b || isnan(a) ? a : b; }
BINARY(max) { return a > b || isnan(a) ? a : b; }
BINARY(pow) { return pow(a, b); }
BINARY(prelu) { return a < 0 ? a * b : a; }

#define INTEGER_EXPONENT (B_TYPE == s32 || B_TYPE == s64)

/// A float holds no odd number past 2^24, so the sign comes from the exponents as they are stored.
INLINE vec integer_power(vec a, vec b, SrcPtr exponents, uint at, uint stride, int count) {
    const Lanes bases = {a};
    Lanes powers = {pow(fabs(a), b)};
    UNROLL_LANES
    for (int i = 0; i < VEC; ++i) {
        const uint index = at + (i < count ? i : 0) * stride;
        if ((B_TYPE == s32 ? ((global const int*)exponents)[index] : ((global const long*)exponents)[index]) & 1)
            powers.lanes[i] = copysign(powers.lanes[i], bases.lanes[i]);
    }
    return powers.whole;
}

KERNEL void binary(INPUT_IN_PLACE(a), INPUT_IN_PLACE(b), OUTPUT(dst), const ElementwiseArgs args) {
    EACH_CHUNK (chunk, args.space) {
        const vec a = dequantize(A_TYPE, READ(A_TYPE, a, 1, args.space, chunk), args.a);
        const vec b = dequantize(B_TYPE, READ(B_TYPE, b, 2, args.space, chunk), args.b);
        const vec result = INTEGER_EXPONENT
                               ? integer_power(a, b, TENSOR(b), chunk.at.s2, args.space.steps[2].stride, chunk.count)
                               : FUNCTION(a, b);
        WRITE(TYPE, dst, args.space, chunk, quantize_to(TYPE, activate(result, args.activation), args.dst));
    }
}
