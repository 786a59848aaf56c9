// Functions of one value, named as UnaryKind names them. Comparisons are written so that a NaN passes through.
#pragma once

#include "vector.h"

#define UNARY(name) INLINE vec unary_##name(vec x, float alpha, float beta)

/// Also identity, relu and relu6, which so share one program.
UNARY(clip) {
    x = x < alpha ? (vec)alpha : x;
    return x > beta ? (vec)beta : x;
}
UNARY(leaky_relu) { return x < 0 ? alpha * x : x; }
UNARY(thresholded_relu) { return x <= alpha ? (vec)0 : x; }
UNARY(elu) { return x < 0 ? alpha * expm1(x) : x; }
UNARY(selu) { return beta * unary_elu(x, alpha, 0); }
UNARY(celu) { return x < 0 ? alpha * expm1(x / alpha) : x; }
UNARY(sigmoid) { return 1 / (1 + exp(-x)); }
UNARY(hard_sigmoid) { return unary_clip(alpha * x + beta, 0, 1); }
UNARY(hard_swish) { return x * unary_hard_sigmoid(x, 1.0f / 6, 0.5f); }
UNARY(silu) { return x / (1 + exp(-x)); }
// These two avoid the textbook's 1 + erf and 1 + tanh, which cancel for negative x.
UNARY(gelu) { return 0.5f * x * erfc(-M_SQRT1_2_F * x); }
UNARY(gelu_tanh) { return x * unary_sigmoid(M_2_SQRTPI_F * M_SQRT2_F * (x + 0.044715f * x * x * x), 0, 0); }
UNARY(softplus) { return unary_clip(x, 0, INFINITY) + log1p(exp(-fabs(x))); }
UNARY(mish) { return x * tanh(unary_softplus(x, 0, 0)); }
UNARY(tanh) { return tanh(x); }
UNARY(scaled_tanh) { return alpha * tanh(beta * x); }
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
UNARY(erf) { return erf(x); }
UNARY(sin) { return sin(x); }
UNARY(cos) { return cos(x); }
UNARY(floor) { return floor(x); }
UNARY(ceil) { return ceil(x); }
UNARY(round) { return rint(x); }

/// The host defines ACTIVATION as one of the functions above.
#define activate(x, args) ACTIVATION(x, (args).alpha, (args).beta)
