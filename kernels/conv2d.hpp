#pragma once

#include <cleat/activation.hpp>

#include "helpers/runtime/variant.hpp"
#include "kernels/window.hpp"

namespace cleat::detail {

/// The views have Conv2d's shapes. In `residual` and `dst`, the pixels of all images are evenly spaced.
struct Convolution {
    View src, weights, bias, residual, dst;
    Window window;
    std::int64_t groups;
    Activation activation;
};

const Variants<Convolution>& convolution_variants();

/// The stride from one pixel of `[N,C,H,W]` to the next, if it is the same throughout.
std::optional<std::int64_t> pixel_stride(const TensorInfo& images);

} // namespace cleat::detail
