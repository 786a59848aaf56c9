#pragma once

#include <cleat/activation.hpp>
#include <cleat/declaration.hpp>

namespace [[gnu::visibility("default")]] cleat {

enum class BinaryKind {
    add,
    sub,
    mul,
    div,
    min, ///< This and `max` pass a NaN on.
    max,
    pow,
    prelu, ///< a < 0 ? a b : a
    mod,   ///< The remainder that has the sign of b.
    fmod,  ///< The one that has the sign of a.
    // These are for s32 and s64. A shift by a negative count, or by all the bits or more, shifts all of them out.
    bitwise_and,
    bitwise_or,
    bitwise_xor,
    shift_left,
    shift_right, ///< It keeps the sign.
};

struct BinaryOptions {
    BinaryKind kind = BinaryKind::add;
    Activation activation{};
};

/// `dst = activation(kind(a, b))` for each element, in f32, f16 or bf16. `a` and `b` broadcast against each other. The
/// exponent of `pow` may also be s32 or s64.
///
/// It also takes u8 and s8, and computes on real values. Each tensor has its own quantization; `infer` gives that of
/// `a`.
///
/// Plain s32 and s64 are exact and wrap, with no `prelu` or activation. `div` and `pow` truncate towards zero. A
/// divisor of 0 is an error, which the optional `status` reports, and leaves 0.
struct Binary : OperatorType<Binary, BinaryOptions, Slot::a, Slot::b> {
    static const Declaration& declaration();
};

} // namespace cleat
