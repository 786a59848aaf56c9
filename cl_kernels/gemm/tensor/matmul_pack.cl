// Copies an operand for the tensor cores, whose lines must be whole chunks of 16 bytes. A work-item takes one chunk.
#include "args/matmul.h"
#include "vector.h"

enum {
    form_plain,
    form_tf32,
    form_3xtf32, ///< The high parts and, eight floats on, the low parts.
};

INLINE vec read_chunk(SrcPtr src, const PackArgs* args, uint4 at) {
    const int count = args->length - at.s2;
    if (args->step.dense && count >= VEC)
        return load_vec(SRC_TYPE, src, at.s0);
    Lanes chunk;
    UNROLL
    for (uint i = 0; i < VEC; ++i)
        chunk.lanes[i] = (int)i < count && at.s3 + i - args->margin < args->row_length
                             ? load(SRC_TYPE, src, at.s0 + i * args->step.stride - args->margin)
                             : args->zero_point;
    return chunk.whole;
}

/// To nearest, where a tensor core would cut off. What is not finite, or would cease to be, stays as it is.
INLINE float4 to_tf32(float4 values) {
    const float4 rounded = as_float4((as_uint4(values) + 0x1000U) & ~0x1FFFU);
    return isfinite(values) && isfinite(rounded) ? rounded : values;
}

KERNEL void matmul_pack(INPUT(src), OUTPUT(dst), SCALARS(PackArgs args)) {
    if (get_global_id(0) >= args.count)
        return;
    const uint4 at = offsets_at(&args.chunks, get_global_id(0));
    const vec chunk = read_chunk(TENSOR(src), &args, at);
    if (FORM == form_plain) {
        const uint row = args.interleaves ? INTERLEAVED(at.s3) : at.s3;
        store_vec(DST_TYPE, TENSOR(dst), args.swizzles ? (at.s1 + (row - at.s3) * 8 * VEC) ^ (row % 8 * VEC) : at.s1,
                  chunk);
        return;
    }
    global float4* const parts = (global float4*)TENSOR(dst) + (FORM == form_3xtf32 ? at.s1 - at.s2 % 8 : at.s1) / 4;
    const float4 high = to_tf32(as_float4(chunk));
    parts[0] = high;
    if (FORM == form_3xtf32)
        parts[2] = to_tf32(as_float4(chunk) - high);
}
