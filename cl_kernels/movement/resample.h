// dst takes src at other positions along up to two axes: pad, upsample_zeros, gather and resize.
#pragma once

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

INLINE Tap inner_tap(const ResampleArgs* args, uint position) {
    return MODE == map_gather ? (Tap){0, true, 0} : find_tap(&args->axes[1], position, 0);
}

/// Only a CPU has vectors that are not whole.
INLINE vec read_lanes(const ResampleArgs* args, SrcPtr src, uint at, int count) {
    return CPU_VARIANT && VEC > 1 ? load_strided(SRC_TYPE, src, at, args->space.steps[1], count)
                                  : load_vec(SRC_TYPE, src, at);
}

// A neighbour of no weight is not read: it may not exist.
INLINE floats blend_pair(const ResampleArgs* args, SrcPtr src, uint at, float weight, int count) {
    const floats first = VECTOR_OF(convert_float)(read_lanes(args, src, at, count));
    return weight == 0 ? first
                       : (1 - weight) * first +
                             weight * VECTOR_OF(convert_float)(read_lanes(args, src, at + args->axes[1].stride, count));
}

INLINE vec blend(const ResampleArgs* args, SrcPtr src, uint at, float outer, float inner, int count) {
    floats value = blend_pair(args, src, at, inner, count);
    if (outer != 0)
        value = (1 - outer) * value + outer * blend_pair(args, src, at + args->axes[0].stride, inner, count);
    return TO_VEC(is_float(DST_TYPE) ? value : rint(value));
}

/// `at` is the offset in src along the axes that are not mapped.
INLINE vec resampled(const ResampleArgs* args, SrcPtr src, uint at, Tap outer, Tap inner, int count) {
    const uint from = at + outer.at + inner.at;
    vec value = (scalar_t)read_i64(args->fill);
    if (MODE == map_linear)
        value = blend(args, src, from, outer.weight, inner.weight, count);
    else if (outer.in_bounds && inner.in_bounds)
        value = read_lanes(args, src, from, count);
    return value;
}
