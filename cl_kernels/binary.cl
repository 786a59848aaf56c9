// dst = ACTIVATION(FUNCTION(a, b)), one vector to a work-item. Broadcasting is a stride of 0.
#include "activation.h"
#include "args/elementwise.h"

#define BINARY(name) INLINE vec binary_##name(vec a, vec b)

BINARY(add) { return a + b; }
BINARY(sub) { return a - b; }
BINARY(mul) { return a * b; }
BINARY(div) { return a / b; }
BINARY(min) { return a < b || isnan(a) ? a : b; }
BINARY(max) { return a > b || isnan(a) ? a : b; }
BINARY(pow) { return pow(a, b); }
BINARY(prelu) { return a < 0 ? a * b : a; }

INLINE vec read_operand(Source tensor, uint at, Step step, int count) {
    return step.stride == 0 ? (vec)load(TYPE, tensor, at) : gather(TYPE, tensor, at, step, count);
}

KERNEL void binary(INPUT_IN_PLACE(a), INPUT_IN_PLACE(b), OUTPUT(dst), const ElementwiseArgs args) {
    if (get_global_id(0) >= args.sweep.count)
        return;
    const Chunk chunk = sweep_to(&args.sweep, get_global_id(0), VEC);
    const vec a = read_operand(TENSOR(a), chunk.at.s1, args.sweep.steps[1], chunk.count);
    const vec b = read_operand(TENSOR(b), chunk.at.s2, args.sweep.steps[2], chunk.count);
    scatter(TYPE, TENSOR(dst), chunk.at.s0, args.sweep.steps[0], chunk.count,
            activate(FUNCTION(a, b), args.activation));
}
