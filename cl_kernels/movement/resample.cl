// dst takes src at other positions along up to two axes: pad, upsample_zeros, gather and resize. Vectors are whole.
#include "args/resample.h"
#include "quantize.h"

enum { map_constant, map_reflect, map_edge, map_wrap, map_gather, map_nearest, map_linear };

/// An offset in src. For map_linear, the element after it has a share of `weight`.
typedef struct {
    uint at;
    bool in_bounds;
    float weight;
} Tap;

INLINE long modulo(long value, long period) {
    const long remainder = value % period;
    return remainder < 0 ? remainder + period : remainder;
}

/// Properly rounded, so that a half is a half.
INLINE float quotient(float x, float y) {
    const union {
        floats whole;
        float first;
    } lanes = {div_rn(x, y)};
    return lanes.first;
}

INLINE Tap find_tap(const AxisMap* map, uint position, SrcPtr indices) {
    const long size = map->input;
    long index = (long)position - map->before;
    float weight = 0;
    if (MODE == map_constant && index >= 0) {
        uint spaced = index;
        index = divmod(&spaced, map->spacing) == 0 ? (long)spaced : -1;
    } else if (MODE == map_reflect && (index < 0 || index >= size)) {
        index = size - 1 - abs(modulo(index, max(2 * size - 2, 1L)) - (size - 1));
    } else if (MODE == map_wrap && (index < 0 || index >= size)) {
        index = modulo(index, size);
    } else if (MODE == map_edge) {
        index = clamp(index, 0L, size - 1);
    } else if (MODE == map_gather) {
        // Rusticl 22 finds an int that was cast to long never below 0.
        const int narrow = INDEX_TYPE == s32 ? ((global const int*)indices)[position] : 0;
        index = INDEX_TYPE == s32 ? upsample(narrow >> 31, (uint)narrow) : ((global const long*)indices)[position];
        index += index < 0 ? size : 0;
    } else if (MODE == map_nearest && map->in_f32.divisor != 0) {
        const float scaled = (position + map->in_f32.offset) * map->in_f32.factor;
        const float coordinate = quotient(scaled, map->in_f32.divisor) - map->in_f32.offset;
        const float below = floor(coordinate);
        index = clamp((long)below + (coordinate - below >= map->least_to_round_up), 0L, size - 1);
    } else if (MODE == map_nearest || MODE == map_linear) {
        const long denominator = read_i64(map->denominator);
        const long numerator = position * read_i64(map->slope) + read_i64(map->intercept);
        const long clamped = clamp(numerator, 0L, (size - 1) * denominator);
        const long remainder = clamped % denominator;
        index = clamped / denominator + (MODE == map_nearest && remainder >= read_i64(map->round_up_from));
        weight = quotient(remainder, denominator);
    }
    const Tap tap = {(uint)index * map->stride, index >= 0 && index < size, weight};
    return tap;
}

// A neighbour of no weight is not read: it may not exist.
INLINE floats blend_pair(SrcPtr src, uint at, uint stride, float weight) {
    const floats first = VECTOR_OF(convert_float)(load_vec(SRC_TYPE, src, at));
    return weight == 0 ? first
                       : (1 - weight) * first + weight * VECTOR_OF(convert_float)(load_vec(SRC_TYPE, src, at + stride));
}

INLINE vec blend(const ResampleArgs* args, SrcPtr src, uint at, float outer, float inner) {
    floats value = blend_pair(src, at, args->axes[1].stride, inner);
    if (outer != 0)
        value = (1 - outer) * value + outer * blend_pair(src, at + args->axes[0].stride, args->axes[1].stride, inner);
    return TO_VEC(is_float(DST_TYPE) ? value : rint(value));
}

KERNEL void resample(INPUT(src), INPUT(indices), OUTPUT(dst), SCALARS(ResampleArgs args)) {
    if (get_global_id(0) >= args.space.count)
        return;
    const uint4 at = chunk_at(&args.space, get_global_id(0), VEC).at;
    const Tap outer = find_tap(&args.axes[0], at.s2, TENSOR(indices));
    const Tap inner = MODE == map_gather ? (Tap){0, true, 0} : find_tap(&args.axes[1], at.s3, 0);
    const uint from = at.s1 + outer.at + inner.at;

    vec value = (scalar_t)read_i64(args.fill);
    if (MODE == map_linear)
        value = blend(&args, TENSOR(src), from, outer.weight, inner.weight);
    else if (outer.in_bounds && inner.in_bounds)
        value = load_vec(SRC_TYPE, TENSOR(src), from);
    store_vec(DST_TYPE, TENSOR(dst), at.s0, value);
}
