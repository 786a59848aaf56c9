#pragma once

#include <cleat/activation.hpp>
#include <cleat/declaration.hpp>
#include <cleat/math.hpp>

namespace [[gnu::visibility("default")]] cleat {

struct GemmOptions {
    float alpha = 1;
    float beta = 1; ///< At 0, `c` is not read.
    bool trans_a = false;
    bool trans_b = false;
    Activation activation{};
    Math math = Math::f32;
};

/// `dst[..., M, N] = activation(alpha a[..., M, K] b[..., K, N] + beta c)`, in f32, f16 or bf16.
/// The batch axes of `a` and `b` broadcast against each other, and the optional `c` broadcasts to `dst`.
struct Gemm : OperatorType<Gemm, GemmOptions, Slot::a, Slot::b> {
    static const Declaration& declaration();
};

} // namespace cleat
