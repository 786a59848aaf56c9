// The geometry that convolution and pooling share.
#pragma once

#include <cleat/tensor_info.hpp>

#include "kernels/window.hpp"

namespace cleat::detail {

/// As ONNX has them.
struct WindowOptions {
    std::string_view kernel_name; ///< Where the kernel's shape came from.
    Dims kernel_shape, strides, pads, dilations;
    bool ceil_mode = false;
};

/// Checks the options against `src[N,C,H,W]`, and works out the output's size.
Window slide_window(const TensorInfo& src, const WindowOptions& options);

/// From the first tap to the last.
constexpr std::int64_t extent(std::int64_t kernel_size, std::int64_t dilation) {
    return (kernel_size - 1) * dilation + 1;
}

} // namespace cleat::detail
