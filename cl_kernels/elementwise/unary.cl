// dst = ACTIVATION(FUNCTION(src)).
#include "activation.h"
#include "elementwise.h"

KERNEL void unary(INPUT_IN_PLACE(src), OUTPUT(dst), const ElementwiseArgs args) {
    EACH_CHUNK (chunk, args.space) {
        const vec x = READ(A_TYPE, src, 1, args.space, chunk);
        const vec y = activate(FUNCTION(x, args.function.alpha, args.function.beta), args.activation);
        WRITE(TYPE, dst, args.space, chunk, y);
    }
}
