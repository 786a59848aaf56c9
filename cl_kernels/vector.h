// Loads and stores between a tensor of any type and `vec`: VEC lanes of LANE, by default float.
// `type` is always a constant, so each switch folds to one case. F16 needs no cl_khr_fp16.
#pragma once

#include "common.h"

enum { f32, f16, u8, s8, s16, s32, s64 };

#ifndef LANE
#define LANE float
#endif

#if VEC == 1
#define WIDE(name) name
#else
#define WIDE(name) JOIN(name, VEC)
#endif

typedef LANE lane;
typedef WIDE(LANE) vec;
typedef WIDE(float) floats;

typedef union {
    vec whole;
    lane lanes[VEC];
} Lanes;

// A GPU makes one wide access only of aligned 32-bit words, so narrower lanes travel packed. A CPU needs neither.
#define WORDS_1x1 uchar
#define WORDS_1x2 ushort
#define WORDS_1x4 uint
#define WORDS_1x8 uint2
#define WORDS_2x1 ushort
#define WORDS_2x2 uint
#define WORDS_2x4 uint2
#define WORDS_2x8 uint4
#define BYTES JOIN(WORDS_1x, VEC)
#define SHORTS JOIN(WORDS_2x, VEC)

#if CPU_SHAPED && VEC > 1
#define READ(T, Words) WIDE(vload)(0, (global const T*)tensor + at)
#define WRITE(T, Words, value) WIDE(vstore)(value, 0, (global T*)tensor + at)
#else
#define READ(T, Words) WIDE(as_##T)(*(global const Words*)((global const T*)tensor + at))
#define WRITE(T, Words, value) (*(global Words*)((global T*)tensor + at) = JOIN(as_, Words)(value))
#endif

#define TO_VEC WIDE(JOIN(convert_, LANE))
#define SATURATE(T) JOIN(WIDE(convert_##T), _sat)

INLINE lane load(int type, Source tensor, size_t at) {
    switch (type) {
    case f32: return ((global const float*)tensor)[at];
    case f16: return vload_half(at, (global const half*)tensor);
    case u8: return ((global const uchar*)tensor)[at];
    case s8: return ((global const char*)tensor)[at];
    case s16: return ((global const short*)tensor)[at];
    case s32: return ((global const int*)tensor)[at];
    default: return ((global const long*)tensor)[at];
    }
}

INLINE void store(int type, Target tensor, size_t at, lane value) {
    switch (type) {
    case f32: ((global float*)tensor)[at] = value; break;
    case f16: vstore_half((float)value, at, (global half*)tensor); break;
    case u8: ((global uchar*)tensor)[at] = convert_uchar_sat(value); break;
    case s8: ((global char*)tensor)[at] = convert_char_sat(value); break;
    case s16: ((global short*)tensor)[at] = convert_short_sat(value); break;
    case s32: ((global int*)tensor)[at] = convert_int_sat(value); break;
    default: ((global long*)tensor)[at] = convert_long_sat(value);
    }
}

INLINE floats from_halves(WIDE(ushort) bits) { return WIDE(vload_half)(0, (const half*)&bits); }

INLINE WIDE(ushort) to_halves(floats values) {
    WIDE(ushort) bits;
    WIDE(vstore_half)(values, 0, (half*)&bits);
    return bits;
}

INLINE vec load_vec(int type, Source tensor, size_t at) {
    switch (type) {
    case f32: return TO_VEC(READ(float, WIDE(float)));
    case f16: return TO_VEC(from_halves(READ(ushort, SHORTS)));
    case u8: return TO_VEC(READ(uchar, BYTES));
    case s8: return TO_VEC(READ(char, BYTES));
    case s16: return TO_VEC(READ(short, SHORTS));
    case s32: return TO_VEC(READ(int, WIDE(int)));
    default: return TO_VEC(READ(long, WIDE(long)));
    }
}

INLINE void store_vec(int type, Target tensor, size_t at, vec value) {
    switch (type) {
    case f32: WRITE(float, WIDE(float), WIDE(convert_float)(value)); break;
    case f16: WRITE(ushort, SHORTS, to_halves(WIDE(convert_float)(value))); break;
    case u8: WRITE(uchar, BYTES, SATURATE(uchar)(value)); break;
    case s8: WRITE(char, BYTES, SATURATE(char)(value)); break;
    case s16: WRITE(short, SHORTS, SATURATE(short)(value)); break;
    case s32: WRITE(int, WIDE(int), SATURATE(int)(value)); break;
    default: WRITE(long, WIDE(long), SATURATE(long)(value));
    }
}

// A GPU keeps lanes in registers only if the loop over them is unrolled. A CPU gains nothing for the longer build.
#if CPU_SHAPED
#define EACH_LANE ROLLED
#else
#define EACH_LANE UNROLL
#endif

/// The first `count` lanes, however they lie; the rest are 0.
INLINE vec gather(int type, Source tensor, uint at, Step step, int count) {
    if (step.dense && count >= VEC)
        return load_vec(type, tensor, at);
    Lanes result;
    EACH_LANE
    for (int i = 0; i < VEC; ++i)
        result.lanes[i] = i < count ? load(type, tensor, at + i * step.stride) : 0;
    return result.whole;
}

/// Stores the first `count` lanes.
INLINE void scatter(int type, Target tensor, uint at, Step step, int count, vec value) {
    if (step.dense && count >= VEC) {
        store_vec(type, tensor, at, value);
        return;
    }
    const Lanes values = {value};
    EACH_LANE
    for (int i = 0; i < VEC; ++i)
        if (i < count)
            store(type, tensor, at + i * step.stride, values.lanes[i]);
}

/// `value` in the first `count` lanes and `fill` in the rest.
INLINE vec first_lanes(vec value, int count, lane fill) {
    Lanes result = {value};
    UNROLL
    for (int i = 0; i < VEC; ++i)
        result.lanes[i] = i < count ? result.lanes[i] : fill;
    return result.whole;
}

INLINE lane sum_lanes(vec value) {
    const Lanes values = {value};
    lane sum = values.lanes[0];
    UNROLL
    for (int i = 1; i < VEC; ++i)
        sum += values.lanes[i];
    return sum;
}
