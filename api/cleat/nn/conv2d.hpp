#pragma once

#include <cleat/activation.hpp>
#include <cleat/declaration.hpp>
#include <cleat/math.hpp>

namespace [[gnu::visibility("default")]] cleat {

struct Conv2dOptions {
    Dims strides{1, 1};
    Dims pads{0, 0, 0, 0}; ///< Top, left, bottom, right.
    Dims dilations{1, 1};
    std::int64_t group = 1;
    Activation activation{};
    Rounding rounding = Rounding::nearest_even;
    Math math = Math::f32;
};

/// `dst[N,OC,OH,OW] = activation(src[N,IC,H,W] * weights[OC,IC/group,kh,kw] + bias[OC] + residual)`, in f32, f16 or
/// bf16. `bias` and `residual` are optional; `residual` has the shape of `dst`. Fastest on channels-last tensors.
///
/// With u8 or s8 `src` and `weights` it follows GemmLowp: `weights` may be quantized along axis 0, `bias` is s32, the
/// descriptor of `dst` chooses the output stage, and there is no `residual`. Padding is the real value 0.
struct Conv2d : OperatorType<Conv2d, Conv2dOptions, Slot::src, Slot::weights> {
    static const Declaration& declaration();
};

} // namespace cleat
