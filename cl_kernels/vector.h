// Loads and stores between a tensor of any type and `vec`: VEC lanes of LANE, by default float.
// `type` is always a constant, so each switch folds to one case. F16 needs no cl_khr_fp16.
#pragma once

#include "common.h"

enum { f32, f16, bf16, u8, s8, s16, s32, s64 };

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
#define WORDS_1x16 uint4
#define WORDS_2x1 ushort
#define WORDS_2x2 uint
#define WORDS_2x4 uint2
#define WORDS_2x8 uint4
#define WORDS_2x16 uint8
#define BYTES JOIN(WORDS_1x, VEC)
#define SHORTS JOIN(WORDS_2x, VEC)

/// NVIDIA's compiler sees through the packing, and would go back to four narrow lanes an access.
INLINE void hide_lanes(void* words, int size) {
#if NVIDIA_PTX
    UNROLL
    for (int i = 0; i < size / 4; ++i)
        __asm__("" : "+r"(((uint*)words)[i]));
#endif
}

#if CPU_SHAPED && VEC > 1
// Not `vload` and `vstore`, which PoCL takes apart into halves or single lanes.
#define ACCESS(T, Words)                                                                                               \
    typedef WIDE(T) __attribute__((aligned(sizeof(T)))) unaligned_##T;                                                 \
    INLINE WIDE(T) read_##T(Source tensor, size_t at) {                                                                \
        return *(global const unaligned_##T*)((global const T*)tensor + at);                                           \
    }                                                                                                                  \
    INLINE void write_##T(Target tensor, size_t at, WIDE(T) value) {                                                   \
        *(global unaligned_##T*)((global T*)tensor + at) = value;                                                      \
    }
#else
#define ACCESS(T, Words)                                                                                               \
    INLINE WIDE(T) read_##T(Source tensor, size_t at) {                                                                \
        Words words = *(global const Words*)((global const T*)tensor + at);                                            \
        hide_lanes(&words, sizeof(T) < 4 && VEC > 4 ? sizeof words : 0);                                               \
        return WIDE(as_##T)(words);                                                                                    \
    }                                                                                                                  \
    INLINE void write_##T(Target tensor, size_t at, WIDE(T) value) {                                                   \
        Words words = JOIN(as_, Words)(value);                                                                         \
        hide_lanes(&words, sizeof(T) < 4 && VEC > 4 ? sizeof words : 0);                                               \
        *(global Words*)((global T*)tensor + at) = words;                                                              \
    }
#endif

ACCESS(uchar, BYTES)
ACCESS(char, BYTES)
ACCESS(ushort, SHORTS)
ACCESS(short, SHORTS)
ACCESS(int, WIDE(int))
ACCESS(float, WIDE(float))
ACCESS(long, WIDE(long))

#define TO_VEC WIDE(JOIN(convert_, LANE))
#define SATURATE(T) JOIN(WIDE(convert_##T), _sat)

/// The upper half of a float: rounded to nearest with ties to even, and a NaN still a NaN.
INLINE ushort to_bf16(lane value) {
    uint bits = as_uint((float)value);
    if (sizeof(lane) > sizeof(float)) // Rounding to odd on the way makes no false ties.
        bits = as_uint(convert_float_rtz(value)) | ((lane)convert_float_rtz(value) != value);
#if NVIDIA_PTX >= 8
    ushort rounded;
    __asm__("cvt.rn.bf16.f32 %0, %1;" : "=h"(rounded) : "f"(as_float(bits)));
    return rounded;
#else
    return isnan(as_float(bits)) ? bits >> 16 | 0x40 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
#endif
}

INLINE lane load(int type, Source tensor, size_t at) {
    switch (type) {
    case f32: return ((global const float*)tensor)[at];
    case f16: return vload_half(at, (global const half*)tensor);
    case bf16: return as_float((uint)((global const ushort*)tensor)[at] << 16);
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
    case bf16: ((global ushort*)tensor)[at] = to_bf16(value); break;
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

INLINE WIDE(ushort) lanes_to_bf16(vec value) {
    const Lanes values = {value};
    union {
        WIDE(ushort) whole;
        ushort lanes[VEC];
    } result;
    UNROLL
    for (int i = 0; i < VEC; ++i)
        result.lanes[i] = to_bf16(values.lanes[i]);
    return result.whole;
}

INLINE vec load_vec(int type, Source tensor, size_t at) {
    switch (type) {
    case f32: return TO_VEC(read_float(tensor, at));
    case f16: return TO_VEC(from_halves(read_ushort(tensor, at)));
    case bf16: return TO_VEC(WIDE(as_float)(WIDE(convert_uint)(read_ushort(tensor, at)) << 16));
    case u8: return TO_VEC(read_uchar(tensor, at));
    case s8: return TO_VEC(read_char(tensor, at));
    case s16: return TO_VEC(read_short(tensor, at));
    case s32: return TO_VEC(read_int(tensor, at));
    default: return TO_VEC(read_long(tensor, at));
    }
}

INLINE void store_vec(int type, Target tensor, size_t at, vec value) {
    switch (type) {
    case f32: write_float(tensor, at, WIDE(convert_float)(value)); break;
    case f16: write_ushort(tensor, at, to_halves(WIDE(convert_float)(value))); break;
    case bf16: write_ushort(tensor, at, lanes_to_bf16(value)); break;
    case u8: write_uchar(tensor, at, SATURATE(uchar)(value)); break;
    case s8: write_char(tensor, at, SATURATE(char)(value)); break;
    case s16: write_short(tensor, at, SATURATE(short)(value)); break;
    case s32: write_int(tensor, at, SATURATE(int)(value)); break;
    default: write_long(tensor, at, SATURATE(long)(value));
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
