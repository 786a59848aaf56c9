#pragma once

#include <cleat/declaration.hpp>

namespace [[gnu::visibility("default")]] cleat {

struct LocallyConnectedOptions {
    Dims strides{1, 1};
    Dims pads{0, 0, 0, 0}; ///< Top, left, bottom, right.
};

/// A convolution of `src[N,IC,H,W]` with separate `weights[OH OW,OC,IC,kh,kw]` and optional `bias[OH OW,OC]` for each
/// output pixel, in f32, f16 or bf16.
struct LocallyConnected : OperatorType<LocallyConnected, LocallyConnectedOptions, Slot::src, Slot::weights> {
    static const Declaration& declaration();
};

} // namespace cleat
