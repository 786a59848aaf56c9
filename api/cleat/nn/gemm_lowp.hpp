#pragma once

#include <cleat/activation.hpp>
#include <cleat/declaration.hpp>

namespace [[gnu::visibility("default")]] cleat {

struct GemmLowpOptions {
    bool trans_b = false;
    Rounding rounding = Rounding::nearest_even;
    /// `identity`, `relu`, `relu6` or `clip`, on real values. An s32 `dst` takes only the first two.
    Activation activation{};
};

/// `sum((a[..., M, K] - its zero point) (b[..., K, N] - its zero point)) + bias[N]`, exactly.
/// `a` and `b` are u8 or s8 in any mix, and their batch axes broadcast. `b` may be quantized per column. The optional
/// `bias` is s32, in the units of the sum. An s32 `dst`, which `infer` gives by default, receives the sums modulo 2^32;
/// a u8, s8 or s16 one receives them requantized.
struct GemmLowp : OperatorType<GemmLowp, GemmLowpOptions, Slot::a, Slot::b> {
    static const Declaration& declaration();
};

} // namespace cleat
