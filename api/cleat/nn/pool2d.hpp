#pragma once

#include <cleat/declaration.hpp>

namespace [[gnu::visibility("default")]] cleat {

enum class PoolKind {
    max, ///< Ignores padding. A NaN wins; otherwise the first maximum in row order does.
    avg, ///< sum(x) / count
    l2,  ///< sqrt(sum(x x) / count)
};

struct Pool2dOptions {
    PoolKind kind = PoolKind::max;
    Dims kernel_shape{}; ///< Empty: the whole plane.
    Dims strides{1, 1};
    Dims pads{0, 0, 0, 0}; ///< Top, left, bottom, right; each less than the dilated kernel.
    Dims dilations{1, 1};
    /// Rounds the output size up, but drops a window that starts beyond the input and its leading padding.
    bool ceil_mode = false;
    /// Whether `count` includes declared padding. It never includes what `ceil_mode` adds.
    bool count_include_pad = false;
};

/// Pools `src[N,C,H,W]` into `dst[N,C,OH,OW]`, in f32, f16 or bf16. For `max`, the optional s64 output `indices`
/// receives each winner's position in the logical NCHW order of `src`. A dilated window that meets only padding gives
/// 0, or for `max` -inf at index -1.
///
/// `max` and `avg` also take u8 and s8. They pool real values, and `dst` may have a quantization of its own.
struct Pool2d : OperatorType<Pool2d, Pool2dOptions, Slot::src> {
    static const Declaration& declaration();
};

} // namespace cleat
