// dst = FUNCTION(a, b) in integers that wrap.
#include "elementwise.h"

// Signed overflow is undefined, so whatever can overflow is done without a sign.
#define WRAPPING(a, op, b) VECTOR_OF(CONCAT(as_, SCALAR))(UNSIGNED(a) op UNSIGNED(b))
#define UNSIGNED VECTOR_OF(CONCAT(as_u, SCALAR))

#define BINARY(name) INLINE vec binary_##name(vec a, vec b)

BINARY(add) { return WRAPPING(a, +, b); }
BINARY(sub) { return WRAPPING(a, -, b); }
BINARY(mul) { return WRAPPING(a, *, b); }
BINARY(min) { return min(a, b); }
BINARY(max) { return max(a, b); }

/// A CPU traps on a divisor of 0, and on one of -1 under the lowest value. For both, the product is the answer.
BINARY(div) {
    const vec divisor = b == 0 || b == -1 ? (vec)1 : b;
    return divisor == b ? a / divisor : binary_mul(a, b);
}

KERNEL void binary(INPUT_IN_PLACE(a), INPUT_IN_PLACE(b), OUTPUT(dst), const IterSpace space) {
    EACH_CHUNK (chunk, space) {
        const vec a = READ(SRC_TYPE, a, 1, space, chunk);
        const vec b = READ(SRC_TYPE, b, 2, space, chunk);
        WRITE(DST_TYPE, dst, space, chunk, FUNCTION(a, b));
    }
}
