// Copies real values. A side with a table has an Affine for each index of one axis.
#include "args/elementwise.h"
#include "quantize.h"

typedef struct {
    vec scale, zero;
} Affines;

INLINE Affines affines_at(bool has_table, Affine only, Source table, uint at, Step step, int count) {
    const Affines affines = {has_table ? gather(f32, table, at, step, count) : (vec)only.scale,
                             has_table ? gather(f32, table, at + 1, step, count) : (vec)only.zero};
    return affines;
}

KERNEL void requantize(INPUT_IN_PLACE(src), INPUT(dst_table), INPUT(src_table), OUTPUT(dst),
                       const RequantizeArgs args) {
    if (get_global_id(0) >= args.sweep.count)
        return;
    const Chunk chunk = sweep_to(&args.sweep, get_global_id(0), VEC);
    const Step* steps = args.sweep.steps;
    const Affines to = affines_at(DST_TABLE, args.dst, TENSOR(dst_table), chunk.at.s2, steps[2], chunk.count);
    const Affines from = affines_at(SRC_TABLE, args.src, TENSOR(src_table), chunk.at.s3, steps[3], chunk.count);

    const vec stored = gather(SRC_TYPE, TENSOR(src), chunk.at.s1, steps[1], chunk.count);
    const vec real = is_float(SRC_TYPE) ? stored : (stored - from.zero) * from.scale;
    scatter(DST_TYPE, TENSOR(dst), chunk.at.s0, steps[0], chunk.count,
            is_float(DST_TYPE) ? real : quantize(real, to.scale, to.zero));
}
