#pragma once

#include <cleat/activation.hpp>
#include <cleat/declaration.hpp>
#include <cleat/math.hpp>

namespace [[gnu::visibility("default")]] cleat {

struct Deconv2dOptions {
    Dims strides{1, 1};    ///< Their product is at most 4096.
    Dims pads{0, 0, 0, 0}; ///< Taken off the output: top, left, bottom, right.
    Dims dilations{1, 1};
    std::int64_t group = 1;
    Dims output_padding{0, 0}; ///< Added at the bottom and right; each less than its stride or its dilation.
    Activation activation{};
    Rounding rounding = Rounding::nearest_even;
    Math math = Math::f32;
};

/// ONNX's ConvTranspose of `src[N,IC,H,W]` by `weights[IC,OC/group,kh,kw]`, with an optional `bias[OC]`. Its types are
/// Conv2d's; quantized `weights` may have a scale for each index of axis 1.
struct Deconv2d : OperatorType<Deconv2d, Deconv2dOptions, Slot::src, Slot::weights> {
    static const Declaration& declaration();
};

} // namespace cleat
