// The geometry that convolution and pooling share.
#pragma once

#include <cleat/tensor_info.hpp>

#include "kernels/window.hpp"

#include <span>

namespace cleat::detail {

/// As ONNX has them.
struct WindowOptions {
    std::string_view kernel_name; ///< Where the kernel's shape came from.
    Dims kernel_shape, strides, pads, dilations;
    bool ceil_mode = false;
};

/// Checks the options against `src[N,C,H,W]`, and works out the output's size.
Window slide_window(const TensorInfo& src, const WindowOptions& options);
/// The same for each axis of a plane or a volume.
std::vector<WindowAxis> slide_axes(const TensorInfo& src, const WindowOptions& options);

/// No window lies in the padding alone.
void check_pooling_pads(std::span<const WindowAxis> axes, const Dims& pads);

void check_groups(const TensorInfo& src, const TensorInfo& weights, std::int64_t group);

/// From the first tap to the last.
constexpr std::int64_t extent(std::int64_t kernel_size, std::int64_t dilation) {
    return (kernel_size - 1) * dilation + 1;
}

} // namespace cleat::detail
