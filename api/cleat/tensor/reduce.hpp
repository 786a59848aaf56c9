#pragma once

#include <cleat/declaration.hpp>

namespace [[gnu::visibility("default")]] cleat {

/// `min` and `max` pass a NaN on, and for `argmin` and `argmax` a NaN wins. `l2` is the root of `sum_square`, for
/// floats of any magnitude.
enum class ReduceKind { sum, mean, sum_square, prod, min, max, argmin, argmax, l2 };

struct ReduceOptions {
    ReduceKind kind = ReduceKind::sum;
    Dims axes{}; ///< Empty: all. `argmin` and `argmax` take one, by default 0.
    bool keepdims = true;
    bool select_last_index = false; ///< Among equals, `argmin` and `argmax` take the last and not the first.
};

/// Reduces axes of a tensor, with the same bits on every run. `argmin` and `argmax` give s64; the others keep the type,
/// unless `dst` is of another floating-point one.
///
/// Floats are computed in f32. Sums and products of s32 and s64 are computed in 64 bits that wrap, and an s32 result
/// saturates; their `mean` is exact, and truncates. u8 and s8 reduce real values, and `dst` may have a quantization of
/// its own. No elements give 0 for the sums and 1 for `prod`; the other kinds refuse that, unless `dst` is empty too.
struct Reduce : OperatorType<Reduce, ReduceOptions, Slot::src> {
    static const Declaration& declaration();
};

} // namespace cleat
