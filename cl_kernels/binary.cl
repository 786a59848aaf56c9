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

KERNEL void binary(INPUT_IN_PLACE(a), INPUT_IN_PLACE(b), OUTPUT(dst), const ElementwiseArgs args) {
    EACH_CHUNK (chunk, args.sweep) {
        const vec a = to_real(A_TYPE, READ(A_TYPE, a, 1, args.sweep, chunk), args.a);
        const vec b = to_real(B_TYPE, READ(B_TYPE, b, 2, args.sweep, chunk), args.b);
        const vec result = activate(FUNCTION(a, b), args.activation);
        WRITE(TYPE, dst, args.sweep, chunk, from_real(TYPE, result, args.dst));
    }
}
