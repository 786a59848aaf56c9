#pragma once

#include <cleat/declaration.hpp>
#include <cleat/nn/pool2d.hpp>

namespace [[gnu::visibility("default")]] cleat {

/// As Pool2dOptions, with the depth first.
struct Pool3dOptions {
    PoolKind kind = PoolKind::max;
    Dims kernel_shape{};
    Dims strides{1, 1, 1};
    Dims pads{0, 0, 0, 0, 0, 0};
    Dims dilations{1, 1, 1};
    bool ceil_mode = false;
    bool count_include_pad = false;
};

/// Pools `src[N,C,D,H,W]` into `dst[N,C,OD,OH,OW]`, in f32, f16 or bf16.
struct Pool3d : OperatorType<Pool3d, Pool3dOptions, Slot::src> {
    static const Declaration& declaration();
};

} // namespace cleat
