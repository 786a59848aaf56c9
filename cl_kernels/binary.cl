// dst = ACTIVATION(FUNCTION(a, b)), one vector to a work-item. Broadcasting is a stride of 0.
#include "activation.h"
#include "args/elementwise.h"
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

INLINE vec read_operand(int type, Source tensor, uint at, Step step, int count, Affine affine) {
    return to_real(type, step.stride == 0 ? (vec)load(type, tensor, at) : gather(type, tensor, at, step, count),
                   affine);
}

KERNEL void binary(INPUT_IN_PLACE(a), INPUT_IN_PLACE(b), OUTPUT(dst), const ElementwiseArgs args) {
    if (get_global_id(0) >= args.sweep.count)
        return;
    const Chunk chunk = sweep_to(&args.sweep, get_global_id(0), VEC);
    const vec a = read_operand(A_TYPE, TENSOR(a), chunk.at.s1, args.sweep.steps[1], chunk.count, args.a);
    const vec b = read_operand(B_TYPE, TENSOR(b), chunk.at.s2, args.sweep.steps[2], chunk.count, args.b);
    const vec result = from_real(TYPE, activate(FUNCTION(a, b), args.activation), args.dst);
    scatter(TYPE, TENSOR(dst), chunk.at.s0, args.sweep.steps[0], chunk.count, result);
}
