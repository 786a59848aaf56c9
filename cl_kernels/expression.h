// The operations that generated code is made of; see helpers/expression/expression.hpp. The body of an expression
// has these to work with: its input `x`, its `operands`, its `constants`, and the `count` of lanes that are wanted.
#pragma once

#include "activation.h"
#include "quantize.h"

// Compilers narrow these again where the tensors have fewer bits.
typedef VECTOR_OF(long) longs;
typedef union {
    longs whole;
    long lanes[VEC];
} LongLanes;

#define TO_FLOATS VECTOR_OF(convert_float)
#define TO_INTS VECTOR_OF(convert_int)
#define TO_LONGS VECTOR_OF(convert_long)

/// One vector of a tensor. Broadcasting is a stride of 0.
typedef struct {
    SrcPtr tensor;
    uint at;
    LaneStride lanes;
    bool is_whole; ///< A constant. With no branch before them, such loads overlap.
} Operand;

INLINE floats load_floats(int type, const Operand* from, int count) {
    if (from->is_whole)
        return load_vec(type, from->tensor, from->at);
    if (VEC == 1 || from->lanes.stride == 0)
        return load(type, from->tensor, from->at);
    return load_strided(type, from->tensor, from->at, from->lanes, count);
}

INLINE floats gather_floats(int type, const Operand* from, const Operand* offsets, int count) {
    const Operand moved = {from->tensor,
                           from->at + ((global const int*)offsets->tensor)[offsets->at],
                           {from->lanes.stride, from->lanes.dense},
                           from->is_whole};
    return load_floats(type, &moved, count);
}

INLINE long load_long(int type, SrcPtr tensor, size_t at) {
    return type == u8    ? ((global const uchar*)tensor)[at]
           : type == s8  ? ((global const char*)tensor)[at]
           : type == s16 ? ((global const short*)tensor)[at]
           : type == s32 ? ((global const int*)tensor)[at]
                         : ((global const long*)tensor)[at];
}

INLINE longs load_longs(int type, const Operand* from, int count) {
    const SrcPtr tensor = from->tensor;
    const uint at = from->at;
    if (VEC == 1 || from->lanes.stride == 0)
        return load_long(type, tensor, at);
    if (from->lanes.dense && count >= VEC)
        return type == u8    ? TO_LONGS(read_uchar(tensor, at))
               : type == s8  ? TO_LONGS(read_char(tensor, at))
               : type == s16 ? TO_LONGS(read_short(tensor, at))
               : type == s32 ? TO_LONGS(read_int(tensor, at))
                             : read_long(tensor, at);
    LongLanes result;
    UNROLL_LANES
    for (int i = 0; i < VEC; ++i)
        result.lanes[i] = i < count ? load_long(type, tensor, at + i * from->lanes.stride) : 0;
    return result.whole;
}

/// The first `count` lanes, of values that the type holds.
INLINE void store_longs(int type, DstPtr tensor, uint at, LaneStride lanes, int count, longs value) {
    const bool is_whole = lanes.dense && count >= VEC;
    if (is_whole && (type == u8 || type == s8))
        write_char(tensor, at, VECTOR_OF(convert_char)(value));
    else if (is_whole && type == s16)
        write_short(tensor, at, VECTOR_OF(convert_short)(value));
    else if (is_whole && type == s32)
        write_int(tensor, at, TO_INTS(value));
    else if (is_whole)
        write_long(tensor, at, value);

    const LongLanes values = {value};
    UNROLL_LANES
    for (int i = 0; i < VEC; ++i, at += lanes.stride)
        if (is_whole || i >= count)
            break;
        else if (type == u8 || type == s8)
            ((global char*)tensor)[at] = values.lanes[i];
        else if (type == s16)
            ((global short*)tensor)[at] = values.lanes[i];
        else if (type == s32)
            ((global int*)tensor)[at] = values.lanes[i];
        else
            ((global long*)tensor)[at] = values.lanes[i];
}

#define ON_FLOATS(name) INLINE floats floats_##name(floats a, floats b)
ON_FLOATS(add) { return a + b; }
ON_FLOATS(sub) { return a - b; }
ON_FLOATS(mul) { return a * b; }
ON_FLOATS(div) { return a / b; }
ON_FLOATS(min) { return a < b || isnan(a) ? a : b; }
ON_FLOATS(max) { return a > b || isnan(a) ? a : b; }
ON_FLOATS(pow) { return pow(a, b); }
ON_FLOATS(prelu) { return a < 0 ? a * b : a; }
ON_FLOATS(fmod) { return fmod(a, b); }
ON_FLOATS(mod) {
    const floats rest = fmod(a, b);
    return rest == 0 ? copysign(rest, b) : (rest < 0) != (b < 0) ? rest + b : rest;
}

/// A float holds no odd number past 2^24, so the sign comes from the exponent as it is stored.
INLINE floats integer_power(floats a, longs b) {
    const floats magnitude = pow(fabs(a), TO_FLOATS(b));
    return TO_INTS(b & 1) != 0 ? copysign(magnitude, a) : magnitude;
}

// Signed overflow is undefined, so whatever can overflow is done without a sign.
#define WRAPPING(a, op, b) VECTOR_OF(as_long)(VECTOR_OF(as_ulong)(a) op VECTOR_OF(as_ulong)(b))
#define ON_LONGS(name) INLINE longs longs_##name(longs a, longs b)
ON_LONGS(add) { return WRAPPING(a, +, b); }
ON_LONGS(sub) { return WRAPPING(a, -, b); }
ON_LONGS(mul) { return WRAPPING(a, *, b); }
ON_LONGS(min) { return min(a, b); }
ON_LONGS(max) { return max(a, b); }
/// A CPU traps on a divisor of 0, and on one of -1 under the lowest value. For both, the product is the answer.
ON_LONGS(div) {
    const longs divisor = b == 0 || b == -1 ? (longs)1 : b;
    return divisor == b ? a / divisor : longs_mul(a, b);
}
ON_LONGS(fmod) { return a % (b == 0 || b == -1 ? (longs)1 : b); }
ON_LONGS(mod) {
    const longs rest = longs_fmod(a, b);
    return rest != 0 && (rest ^ b) < 0 ? rest + b : rest;
}
ON_LONGS(pow) {
    longs power = b < 0 && a != 1 && a != -1 ? (longs)0 : (longs)1;
    NO_UNROLL
    for (int bit = 0; bit < 63; ++bit, a = longs_mul(a, a))
        power = (b >> bit & 1) != 0 ? longs_mul(power, a) : power;
    return power;
}
ON_LONGS(bitwise_and) { return a & b; }
ON_LONGS(bitwise_or) { return a | b; }
ON_LONGS(bitwise_xor) { return a ^ b; }
ON_LONGS(shift_left) { return (b & ~63L) == 0 ? WRAPPING(a, <<, b) : (longs)0; }
ON_LONGS(shift_right) { return a >> ((b & ~63L) == 0 ? b : (longs)63); }

/// A comparison gives 1 for scalars, and -1 for vectors.
#define TRUTH(comparison) TO_LONGS((comparison)&1)
#define SELECT_FLOATS(condition, a, b) (TO_INTS((condition) != 0) != 0 ? (a) : (b))
#define SELECT_LONGS(condition, a, b) ((condition) != 0 ? (a) : (b))

INLINE longs wrap_to(int type, longs x) {
    return type == u8    ? x & 0xFF
           : type == s8  ? TO_LONGS(VECTOR_OF(convert_char)(x))
           : type == s16 ? TO_LONGS(VECTOR_OF(convert_short)(x))
                         : TO_LONGS(TO_INTS(x));
}

#define SATURATED(type, x)                                                                                             \
    ((type) == u8    ? TO_LONGS(SATURATE(uchar)(x))                                                                    \
     : (type) == s8  ? TO_LONGS(SATURATE(char)(x))                                                                     \
     : (type) == s16 ? TO_LONGS(SATURATE(short)(x))                                                                    \
     : (type) == s32 ? TO_LONGS(SATURATE(int)(x))                                                                      \
                     : SATURATE(long)(x))
INLINE longs saturate_to(int type, longs x) { return SATURATED(type, x); }
INLINE longs truncate_to(int type, floats x) { return SATURATED(type, WITHOUT_NAN(floats, x)); }

INLINE floats round_to(int type, floats x) {
    return type == f16 ? from_halves(to_halves(x))
                       : VECTOR_OF(as_float)(VECTOR_OF(convert_uint)(lanes_to_bf16(x)) << 16);
}

INLINE floats rescale_longs(longs stored, float scale, float zero_point) {
    return (TO_FLOATS(TO_INTS(stored)) - zero_point) * scale;
}
INLINE floats rescale_floats(floats real, float scale, float zero_point) { return quantize(real, scale, zero_point); }
