// Functions of one value, named as UnaryKind names them. Comparisons are written so that a NaN fares as in
// ONNX: it passes through all but thresholded_relu.
#pragma once

#include "exponential.h"

#define UNARY(name) INLINE vec unary_##name(vec x, float alpha, float beta)

/// erfc(t / sqrt(2)) / 2 for t >= 0, without the branches and divisions of the built-in. Its logarithm is nearly a
/// parabola, so a minimax fit over [0, 6] needs few terms. That holds the error within both 4 2^-23 erf(t / sqrt(2)), a
/// quarter of what OpenCL allows erf, and 0.03% of the result. Beyond 6 it falls steadily to 0.
INLINE vec normal_tail(vec t) {
    vec p = -9.5096334e-7f * t + 1.72991713e-5f;
    p = p * t - 8.96941638e-5f;
    p = p * t - 3.31291551e-4f;
    p = p * t + 7.24566774e-3f;
    p = p * t - 5.2565407e-2f;
    p = p * t - 0.459202588f;
    p = p * t - 1.15110457f;
    return exp2_ftz(p * t - 1);
}

enum { at_least, at_most };

/// A NaN stays one.
INLINE vec bounded(vec x, int side, float bound) {
#ifdef HAS_SM_80
    Lanes values = {x};
    EACH (i, VEC) {
        values.lanes[i] = side == at_least ? max_nan(values.lanes[i], bound) : min_nan(values.lanes[i], bound);
    }
    return values.whole;
#else
    return (side == at_least ? x < bound : x > bound) ? (vec)bound : x;
#endif
}

/// Also identity, relu and relu6, which so share one program.
UNARY(clip) { return bounded(bounded(x, at_least, alpha), at_most, beta); }
UNARY(leaky_relu) { return x < 0 ? alpha * x : x; }
UNARY(thresholded_relu) { return x > alpha ? x : (vec)0; }
UNARY(elu) { return x < 0 ? alpha * expm1(x) : x; }
UNARY(selu) { return beta * unary_elu(x, alpha, 0); }
UNARY(celu) { return x < 0 ? alpha * expm1(x / alpha) : x; }
/// `numerator / (1 + exp(-x))`
INLINE vec times_sigmoid(vec numerator, vec x) {
#if CPU_DEVICE
    const vec power = exp_ftz(-fabs(x));
    return numerator * (x < 0 ? power : (vec)1) / (1 + power);
#else
    return numerator / (1 + exp(-x));
#endif
}
UNARY(sigmoid) { return times_sigmoid(1, x); }
UNARY(hard_sigmoid) { return unary_clip(alpha * x + beta, 0, 1); }
UNARY(hard_swish) { return x * unary_hard_sigmoid(x, 1.0f / 6, 0.5f); }
UNARY(silu) { return times_sigmoid(x, x); }
// These two avoid the textbook's 1 + erf and 1 + tanh, which cancel for negative x.
UNARY(gelu) {
    const vec t = fmin(fabs(x), (vec)16); // By then the tail is 0, which must not meet an infinity.
    return bounded(x, at_least, 0) - t * normal_tail(t);
}
UNARY(gelu_tanh) {
    const float slope = M_2_SQRTPI_F * M_SQRT2_F;
#if HAS_PTX
    // The exponent has been rounded anyway, so the care that exp takes over it would gain nothing.
    return x / (1 + exp2_ftz(x * (-M_LOG2E_F * slope - M_LOG2E_F * slope * 0.044715f * (x * x))));
#else
    return x * unary_sigmoid(slope * (x + 0.044715f * x * x * x), 0, 0);
#endif
}
UNARY(softplus) { return unary_clip(x, 0, INFINITY) + log1p(exp(-fabs(x))); }
UNARY(tanh) {
#if CPU_DEVICE || HAS_PTX
    // With no branch, lanes overlap. Near 0, where 1 - exp cancels, five steps of Lambert's continued fraction do.
    const vec t = fabs(x), tt = t * t, power = exp2_ftz(-2 * M_LOG2E_F * t);
    return copysign(
        (t < 0.6f ? t * (945 + tt * (105 + tt)) : 1 - power) / (t < 0.6f ? 945 + tt * (420 + tt * 15) : 1 + power), x);
#else
    return tanh(x);
#endif
}
UNARY(mish) { return x * unary_tanh(unary_softplus(x, 0, 0), 0, 0); }
UNARY(scaled_tanh) { return alpha * unary_tanh(beta * x, 0, 0); }
UNARY(softsign) { return x / (1 + fabs(x)); }
UNARY(linear) { return alpha * x + beta; }
UNARY(abs) { return fabs(x); }
UNARY(neg) { return -x; }
UNARY(sign) { return x > 0 ? (vec)1 : x < 0 ? (vec)-1 : x; }
UNARY(square) { return x * x; }
UNARY(sqrt) { return sqrt(x); }
UNARY(rsqrt) { return rsqrt(x); }
UNARY(reciprocal) { return 1 / x; }
UNARY(exp) { return exp(x); }
UNARY(log) { return log(x); }
/// Near 0, where 1 - erfc cancels, four terms of Taylor's series are enough.
UNARY(erf) {
    const vec xx = x * x;
    const vec series = M_2_SQRTPI_F * x * (1 + xx * (-1.0f / 3 + xx * (1.0f / 10 + xx * (-1.0f / 42))));
    return fabs(x) < 0.25f ? series : copysign(1 - 2 * normal_tail(M_SQRT2_F * fabs(x)), x);
}
enum { sine, cosine, tangent };
INLINE vec of_angle(int function, vec x) { return function == sine ? sin(x) : function == cosine ? cos(x) : tan(x); }
/// Once any lane reaches 125, PoCL 3 reduces all of them by a method that is wrong for tiny angles. So the lanes on
/// either side of that are evaluated apart.
INLINE vec periodic(int function, vec x) {
#if CPU_DEVICE && VEC > 1
    const VECTOR_OF(int) is_near = fabs(x) < 125;
    const vec near = of_angle(function, is_near ? x : (vec)0);
    return all(is_near) ? near : is_near ? near : of_angle(function, is_near ? (vec)125 : x);
#else
    return of_angle(function, x);
#endif
}
UNARY(sin) { return periodic(sine, x); }
UNARY(cos) { return periodic(cosine, x); }
UNARY(floor) { return floor(x); }
UNARY(ceil) { return ceil(x); }
UNARY(round) { return rint(x); }
UNARY(tan) { return periodic(tangent, x); }
UNARY(asin) { return asin(x); }
UNARY(acos) { return acos(x); }
UNARY(atan) { return atan(x); }
UNARY(sinh) { return sinh(x); }
UNARY(cosh) { return cosh(x); }
UNARY(asinh) { return asinh(x); }
UNARY(acosh) { return acosh(x); }
UNARY(atanh) { return atanh(x); }
