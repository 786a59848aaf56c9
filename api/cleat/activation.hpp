#pragma once

#include <optional>

namespace [[gnu::visibility("default")]] cleat {

/// A function of one value. Parameters and their defaults are ONNX's.
enum class UnaryKind {
    identity,
    relu,
    relu6,
    clip,             ///< min(max(x, alpha), beta); by default the ends of the finite range
    leaky_relu,       ///< x < 0 ? alpha x : x; alpha 0.01
    thresholded_relu, ///< x > alpha ? x : 0; alpha 1
    elu,              ///< x < 0 ? alpha (exp(x) - 1) : x; alpha 1
    selu,             ///< beta elu(x); alpha 1.67326, beta 1.0507
    celu,             ///< x < 0 ? alpha (exp(x / alpha) - 1) : x; alpha 1
    sigmoid,
    hard_sigmoid, ///< min(max(alpha x + beta, 0), 1); alpha 0.2, beta 0.5
    hard_swish,   ///< x min(max(x / 6 + 0.5, 0), 1)
    silu,         ///< x sigmoid(x)
    gelu,         ///< x (1 + erf(x / sqrt(2))) / 2
    gelu_tanh,    ///< gelu's approximation by tanh
    mish,         ///< x tanh(softplus(x))
    tanh,
    scaled_tanh, ///< alpha tanh(beta x); both 1
    softplus,
    softsign,
    linear, ///< alpha x + beta; alpha 1, beta 0
    abs,
    neg,
    sign,
    square,
    sqrt,
    rsqrt,
    reciprocal,
    exp,
    log,
    erf,
    sin,
    cos,
    floor,
    ceil,
    round, ///< ties to even
    tan,
    asin,
    acos,
    atan,
    sinh,
    cosh,
    asinh,
    acosh,
    atanh,
};

/// A function fused into an operator, applied in F32 just before the store. As text: `relu`, `clip,0,6`.
struct Activation {
    UnaryKind kind = UnaryKind::identity;
    std::optional<float> alpha{};
    std::optional<float> beta{};

    bool operator==(const Activation&) const = default;
};

/// How a sum becomes a quantized value. Both scale it by `m 2^-(31 + s)`: the product of the inputs' scales over
/// the output's, taken in double precision and rounded to the 31 bits of `m`. A sum past 32 bits is first cut to its
/// highest 32.
enum class Rounding {
    /// Rounds once, ties to even, as ONNX does. `m` may be half a unit off, so a product `sum m` within `|sum| / 2` of
    /// a tie counts as that tie.
    nearest_even,
    /// Rounds twice, bit for bit as TFLite does: `h = (sum m + 2^30) >> 31`, then `h / 2^s` with ties away from zero.
    /// For a negative `s`, the sum is first multiplied by `2^-s`.
    fixed_point,
};

} // namespace cleat
