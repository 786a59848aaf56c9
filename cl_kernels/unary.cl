// dst = ACTIVATION(FUNCTION(src)), one vector to a work-item.
#include "activation.h"
#include "args/elementwise.h"

KERNEL void unary(INPUT_IN_PLACE(src), OUTPUT(dst), const ElementwiseArgs args) {
    if (get_global_id(0) >= args.sweep.count)
        return;
    const Chunk chunk = sweep_to(&args.sweep, get_global_id(0), VEC);
    const vec x = gather(TYPE, TENSOR(src), chunk.at.s1, args.sweep.steps[1], chunk.count);
    const vec y = activate(FUNCTION(x, args.function.alpha, args.function.beta), args.activation);
    scatter(TYPE, TENSOR(dst), chunk.at.s0, args.sweep.steps[0], chunk.count, y);
}
