#pragma once

#include <cleat/activation.hpp>
#include <cleat/declaration.hpp>
#include <cleat/math.hpp>

namespace [[gnu::visibility("default")]] cleat {

struct Conv3dOptions {
    Dims strides{1, 1, 1};
    Dims pads{0, 0, 0, 0, 0, 0}; ///< Before each axis, and then after each.
    Dims dilations{1, 1, 1};
    std::int64_t group = 1;
    Activation activation{};
    Math math = Math::f32;
};

/// `dst[N,OC,OD,OH,OW] = activation(src[N,IC,D,H,W] * weights[OC,IC/group,kd,kh,kw] + bias[OC])`, in f32, f16 or bf16.
/// `bias` is optional.
struct Conv3d : OperatorType<Conv3d, Conv3dOptions, Slot::src, Slot::weights> {
    static const Declaration& declaration();
};

} // namespace cleat
