// Loads and stores between a tensor of any type and `vec`: VEC lanes of SCALAR, by default float.
// `type` is always a constant, so each switch folds to one case. F16 needs no cl_khr_fp16.
#pragma once

#include "arch/ptx_optional.h"

enum { f32, f16, bf16, u8, s8, s16, s32, s64 };

#ifndef SCALAR
#define SCALAR float
#endif

#if VEC == 1
#define VECTOR_OF(name) name
#else
#define VECTOR_OF(name) CONCAT(name, VEC)
#endif

typedef SCALAR scalar_t;
typedef VECTOR_OF(SCALAR) vec;
typedef VECTOR_OF(float) floats;

typedef union {
    vec whole;
    scalar_t lanes[VEC];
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
#define BYTES CONCAT(WORDS_1x, VEC)
#define SHORTS CONCAT(WORDS_2x, VEC)

/// NVIDIA's compiler sees through the packing, and would go back to four narrow lanes an access.
INLINE void opaque_words(void* words, int size) {
#if HAS_PTX
    UNROLL
    for (int i = 0; i < size / 4; ++i)
        __asm__("" : "+r"(((uint*)words)[i]));
#endif
}

#if CPU_VARIANT && VEC > 1
// Not `vload` and `vstore`, which PoCL takes apart into halves or single lanes.
#define ACCESS(T, Words)                                                                                               \
    typedef VECTOR_OF(T) __attribute__((aligned(sizeof(T)))) unaligned_##T;                                            \
    INLINE VECTOR_OF(T) read_##T(SrcPtr tensor, size_t at) {                                                           \
        return *(global const unaligned_##T*)((global const T*)tensor + at);                                           \
    }                                                                                                                  \
    INLINE void write_##T(DstPtr tensor, size_t at, VECTOR_OF(T) value) {                                              \
        *(global unaligned_##T*)((global T*)tensor + at) = value;                                                      \
    }
#else
#define ACCESS(T, Words)                                                                                               \
    INLINE VECTOR_OF(T) read_##T(SrcPtr tensor, size_t at) {                                                           \
        Words words = *(global const Words*)((global const T*)tensor + at);                                            \
        opaque_words(&words, sizeof(T) < 4 && VEC > 4 ? sizeof words : 0);                                             \
        return VECTOR_OF(as_##T)(words);                                                                               \
    }                                                                                                                  \
    INLINE void write_##T(DstPtr tensor, size_t at, VECTOR_OF(T) value) {                                              \
        Words words = CONCAT(as_, Words)(value);                                                                       \
        opaque_words(&words, sizeof(T) < 4 && VEC > 4 ? sizeof words : 0);                                             \
        *(global Words*)((global T*)tensor + at) = words;                                                              \
    }
#endif

ACCESS(uchar, BYTES)
ACCESS(char, BYTES)
ACCESS(ushort, SHORTS)
ACCESS(short, SHORTS)
ACCESS(int, VECTOR_OF(int))
ACCESS(float, VECTOR_OF(float))
ACCESS(long, VECTOR_OF(long))

#define TO_VEC VECTOR_OF(CONCAT(convert_, SCALAR))
#define SATURATE(T) CONCAT(VECTOR_OF(convert_##T), _sat)

/// The upper half of a float: rounded to nearest with ties to even, and a NaN still a NaN.
INLINE ushort to_bf16(scalar_t value) {
    uint bits = as_uint((float)value);
    if (sizeof(scalar_t) > sizeof(float)) // Rounding to odd on the way makes no false ties.
        bits = as_uint(convert_float_rtz(value)) | ((scalar_t)convert_float_rtz(value) != value);
#ifdef HAS_SM_80
    ushort rounded;
    __asm__("cvt.rn.bf16.f32 %0, %1;" : "=h"(rounded) : "f"(as_float(bits)));
    return rounded;
#else
    return isnan(as_float(bits)) ? bits >> 16 | 0x40 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
#endif
}

INLINE uint element_size(int type) {
    return type == u8 || type == s8 ? 1 : type == f32 || type == s32 ? 4 : type == s64 ? 8 : 2;
}

INLINE SrcPtr address_of(int type, SrcPtr tensor, size_t at) { return tensor + at * element_size(type); }

/// The lines of `count` elements from `first` on. A macro, as only a loop with a constant bound is unrolled.
#define PREFETCH_ELEMENTS(type, first, count)                                                                          \
    EACH (line, (count) * sizeof(long) / CACHE_LINE + 1)                                                               \
        if (line * CACHE_LINE < (count)*element_size(type))                                                            \
    prefetch_line((first) + line * CACHE_LINE)

/// Rusticl 22 saturates a NaN to the lowest integer, where OpenCL says 0.
#define WITHOUT_NAN(T, value) ((value) == (value) ? (value) : (T)0)

INLINE scalar_t load(int type, SrcPtr tensor, size_t at) {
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

/// Of s32 or s64, whatever the lanes are.
INLINE long load_index(int type, SrcPtr tensor, size_t at) {
    return type == s32 ? ((global const int*)tensor)[at] : ((global const long*)tensor)[at];
}

INLINE void store(int type, DstPtr tensor, size_t at, scalar_t value) {
    switch (type) {
    case f32: ((global float*)tensor)[at] = value; break;
    case f16: vstore_half((float)value, at, (global half*)tensor); break;
    case bf16: ((global ushort*)tensor)[at] = to_bf16(value); break;
    case u8: ((global uchar*)tensor)[at] = convert_uchar_sat(value); break;
    case s8: ((global char*)tensor)[at] = convert_char_sat(value); break;
    case s16: ((global short*)tensor)[at] = convert_short_sat(value); break;
    case s32: ((global int*)tensor)[at] = convert_int_sat(WITHOUT_NAN(scalar_t, value)); break;
    default: ((global long*)tensor)[at] = convert_long_sat(WITHOUT_NAN(scalar_t, value));
    }
}

#if VEC == 16 && defined(__AVX512F__)
// One instruction each, where PoCL converts eight lanes at a time.
INLINE floats from_halves(ushort16 bits) {
    floats values;
    __asm__("vcvtph2ps %1, %0" : "=v"(values) : "v"(bits));
    return values;
}

INLINE ushort16 to_halves(floats values) {
    ushort16 bits;
    __asm__("vcvtps2ph $0, %1, %0" : "=v"(bits) : "v"(values)); // To nearest, with ties to even.
    return bits;
}
#else
INLINE floats from_halves(VECTOR_OF(ushort) bits) { return VECTOR_OF(vload_half)(0, (const half*)&bits); }

INLINE VECTOR_OF(ushort) to_halves(floats values) {
    VECTOR_OF(ushort) bits;
    VECTOR_OF(vstore_half)(values, 0, (half*)&bits);
    return bits;
}
#endif

/// `type` is f16 or bf16.
INLINE floats widened(int type, VECTOR_OF(ushort) bits) {
    return type == f16 ? from_halves(bits) : VECTOR_OF(as_float)(VECTOR_OF(convert_uint)(bits) << 16);
}

INLINE VECTOR_OF(ushort) lanes_to_bf16(vec value) {
    const Lanes values = {value};
    union {
        VECTOR_OF(ushort) whole;
        ushort lanes[VEC];
    } result;
    UNROLL
    for (int i = 0; i < VEC; ++i)
        result.lanes[i] = to_bf16(values.lanes[i]);
    return result.whole;
}

INLINE vec load_vec(int type, SrcPtr tensor, size_t at) {
    switch (type) {
    case f32: return TO_VEC(read_float(tensor, at));
    case f16:
    case bf16: return TO_VEC(widened(type, read_ushort(tensor, at)));
    case u8: return TO_VEC(read_uchar(tensor, at));
    case s8: return TO_VEC(read_char(tensor, at));
    case s16: return TO_VEC(read_short(tensor, at));
    case s32: return TO_VEC(read_int(tensor, at));
    default: return TO_VEC(read_long(tensor, at));
    }
}

INLINE void store_vec(int type, DstPtr tensor, size_t at, vec value) {
    switch (type) {
    case f32: write_float(tensor, at, VECTOR_OF(convert_float)(value)); break;
    case f16: write_ushort(tensor, at, to_halves(VECTOR_OF(convert_float)(value))); break;
    case bf16: write_ushort(tensor, at, lanes_to_bf16(value)); break;
    case u8: write_uchar(tensor, at, SATURATE(uchar)(value)); break;
    case s8: write_char(tensor, at, SATURATE(char)(value)); break;
    case s16: write_short(tensor, at, SATURATE(short)(value)); break;
    case s32: write_int(tensor, at, SATURATE(int)(WITHOUT_NAN(vec, value))); break;
    default: write_long(tensor, at, SATURATE(long)(WITHOUT_NAN(vec, value)));
    }
}

// A GPU keeps lanes in registers only if the loop over them is unrolled. A CPU gains nothing for the longer build.
#if CPU_VARIANT
#define UNROLL_LANES NO_UNROLL
#else
#define UNROLL_LANES UNROLL
#endif

#if CPU_VARIANT && VEC == 16 && defined(__AVX512F__)
#define HAS_MASKS
// The first lanes in one instruction, which touches no memory beyond them.
INLINE ushort mask_of(int count) { return count > 0 ? (1 << count) - 1 : 0; }

INLINE floats load_masked(SrcPtr first, int count) {
    floats values;
    __asm__("vmovups %1, %0 %{%2%} %{z%}"
            : "=v"(values)
            : "m"(*(global const unaligned_float*)first), "Yk"(mask_of(count)));
    return values;
}

INLINE void store_masked(DstPtr first, int count, floats values) {
    __asm__("vmovups %1, %0 %{%2%}" : "+m"(*(global unaligned_float*)first) : "v"(values), "Yk"(mask_of(count)));
}
#endif

/// The first `count` lanes, however they lie; the rest are 0.
INLINE vec load_strided(int type, SrcPtr tensor, uint at, LaneStride lanes, int count) {
    if (lanes.dense && count >= VEC)
        return load_vec(type, tensor, at);
#ifdef HAS_MASKS
    if (lanes.dense && element_size(type) == 4) {
        const floats words = load_masked(address_of(type, tensor, at), count);
        return type == f32 ? TO_VEC(words) : TO_VEC(as_int16(words));
    }
#endif
    Lanes result;
    UNROLL_LANES
    for (int i = 0; i < VEC; ++i)
        result.lanes[i] = i < count ? load(type, tensor, at + i * lanes.stride) : 0;
    return result.whole;
}

/// Stores the first `count` lanes.
INLINE void store_strided(int type, DstPtr tensor, uint at, LaneStride lanes, int count, vec value) {
    if (lanes.dense && count >= VEC) {
        store_vec(type, tensor, at, value);
        return;
    }
#ifdef HAS_MASKS
    if (lanes.dense && element_size(type) == 4) {
        store_masked(tensor + (size_t)at * 4, count,
                     type == f32 ? convert_float16(value) : as_float16(SATURATE(int)(WITHOUT_NAN(vec, value))));
        return;
    }
#endif
    const Lanes values = {value};
    UNROLL_LANES
    for (int i = 0; i < VEC; ++i)
        if (i < count)
            store(type, tensor, at + i * lanes.stride, values.lanes[i]);
}

/// `value` in the first `count` lanes and `fill` in the rest.
INLINE vec first_lanes(vec value, int count, scalar_t fill) {
    Lanes result = {value};
    UNROLL
    for (int i = 0; i < VEC; ++i)
        result.lanes[i] = i < count ? result.lanes[i] : fill;
    return result.whole;
}

INLINE scalar_t sum_lanes(vec value) {
    const Lanes values = {value};
    scalar_t sum = values.lanes[0];
    UNROLL
    for (int i = 1; i < VEC; ++i)
        sum += values.lanes[i];
    return sum;
}
