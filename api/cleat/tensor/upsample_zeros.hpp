#pragma once

#include <cleat/declaration.hpp>

namespace [[gnu::visibility("default")]] cleat {

struct UpsampleZerosOptions {
    Dims strides{1, 1};
    Dims pads{0, 0, 0, 0}; ///< Top, left, bottom, right.
};

/// Sets the pixels of `src[N,C,H,W]` `strides` apart within a margin of `pads`, so that a side of n, which is at least
/// 1, becomes `(n - 1) stride + 1` and its pads. The rest is the real value 0. Any type; `dst` has the quantization of
/// `src`.
struct UpsampleZeros : OperatorType<UpsampleZeros, UpsampleZerosOptions, Slot::src> {
    static const Declaration& declaration();
};

} // namespace cleat
