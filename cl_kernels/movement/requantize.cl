// Copies real values. A side with a table has QuantParams for each index of one axis.
#include "args/elementwise.h"
#include "quantize.h"

typedef struct {
    vec scale, zero_point;
} QuantParamsVec;

INLINE QuantParamsVec params_at(bool has_table, QuantParams only, SrcPtr table, uint at, LaneStride step, int count) {
    const QuantParamsVec params = {has_table ? load_strided(f32, table, at, step, count) : (vec)only.scale,
                                   has_table ? load_strided(f32, table, at + 1, step, count) : (vec)only.zero_point};
    return params;
}

KERNEL void requantize(INPUT_IN_PLACE(src), INPUT(dst_table), INPUT(src_table), OUTPUT(dst),
                       SCALARS(RequantizeArgs args)) {
    if (get_global_id(0) >= args.space.count)
        return;
    const Chunk chunk = chunk_at(&args.space, get_global_id(0), VEC);
    const LaneStride* steps = args.space.steps;
    const QuantParamsVec to = params_at(DST_TABLE, args.dst, TENSOR(dst_table), chunk.at.s2, steps[2], chunk.count);
    const QuantParamsVec from = params_at(SRC_TABLE, args.src, TENSOR(src_table), chunk.at.s3, steps[3], chunk.count);

    const vec stored = load_strided(SRC_TYPE, TENSOR(src), chunk.at.s1, steps[1], chunk.count);
    const vec real = is_float(SRC_TYPE) ? stored : (stored - from.zero_point) * from.scale;
    store_strided(DST_TYPE, TENSOR(dst), chunk.at.s0, steps[0], chunk.count,
                  is_float(DST_TYPE) ? real : quantize(real, to.scale, to.zero_point));
}
