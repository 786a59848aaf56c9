// Copies an operand for the tensor cores, whose lines must be whole chunks of 16 bytes. A work-item takes one chunk.
// With SPLIT, it stores the high parts and, eight floats on, the low parts.
#include "args/matmul.h"
#include "vector.h"

/// To nearest, where a tensor core would cut off. What is not finite, or would cease to be, stays as it is.
INLINE floats to_tf32(floats values) {
    const floats rounded = WIDE(as_float)((WIDE(as_uint)(values) + 0x1000) & ~0x1FFFU);
    return isfinite(values) && isfinite(rounded) ? rounded : values;
}

KERNEL void matmul_pack(INPUT(src), OUTPUT(dst), const PackArgs args) {
    if (get_global_id(0) >= args.count)
        return;
    const uint4 at = walk_to(&args.vectors, get_global_id(0));
    const int count = args.length - at.s2;
    const vec values = first_lanes(gather(SRC_TYPE, TENSOR(src), at.s0, args.step, count), count, args.zero);
#if TO_TF32
    const vec high = to_tf32(values);
    const uint place = SPLIT ? at.s1 - at.s2 % 8 : at.s1;
    store_vec(f32, TENSOR(dst), place, high);
    if (SPLIT)
        store_vec(f32, TENSOR(dst), place + 8, to_tf32(values - high));
#else
    store_vec(DST_TYPE, TENSOR(dst), at.s1, values);
#endif
}
