// Rows of a matrix that is quantized in blocks, as floats: all of them, or with INDEX_TYPE those that are named.
#include "args/blockwise.h"
#include "movement/blockwise.h"

KERNEL void dequantize(INPUT(codes), INPUT(scales), INPUT(zero_points), INPUT(indices), OUTPUT(dst),
                       SCALARS(DequantizeArgs args)) {
    uint line = get_global_id(0);
    if (line >= args.count)
        return;
    const uint k = divmod(&line, args.items) * 2 * VEC;
    const uint4 at = offsets_at(&args.lines, line);
    ulong row = line;
#ifdef INDEX_TYPE
    const long index = load_index(INDEX_TYPE, TENSOR(indices), at.s1);
    row = index < 0 ? index + args.rows : index;
#endif
    vec first = 0, second = 0;
    if (row < args.rows) {
        const Blocks blocks = {TENSOR(codes), TENSOR(scales), TENSOR(zero_points), args.blocks};
        const Alternates codes = load_codes(blocks, row, k);
        first.even = codes.even.lo;
        first.odd = codes.odd.lo;
        second.even = codes.even.hi;
        second.odd = codes.odd.hi;
        const float scale = block_scale(blocks, row, k / BLOCK_SIZE),
                    zero = block_zero_point(blocks, row, k / BLOCK_SIZE);
        first = (first - zero) * scale;
        second = (second - zero) * scale;
    }
    store_strided(DST_TYPE, TENSOR(dst), at.s0 + k * args.step.stride, args.step, args.columns - k, first);
    store_strided(DST_TYPE, TENSOR(dst), at.s0 + (k + VEC) * args.step.stride, args.step, args.columns - k - VEC,
                  second);
}
