#pragma once

#include <cleat/tensor_info.hpp>

namespace cleat::test {

/// A sliding window along one axis of a plane.
struct Window {
    std::int64_t size, kernel, stride, dilation, pad_before, pad_after;

    /// `axis` is 0 for rows and 1 for columns.
    template <class Options>
    Window(const Options& options, std::size_t axis, std::int64_t plane_size, std::int64_t kernel_size)
        : size{plane_size}, kernel{kernel_size}, stride{options.strides[axis]}, dilation{options.dilations[axis]},
          pad_before{options.pads[axis]}, pad_after{options.pads[axis + 2]} {}

    [[nodiscard]] std::int64_t outputs(bool ceil_mode = false) const {
        const std::int64_t travel = size + pad_before + pad_after - (kernel - 1) * dilation - 1;
        if (!ceil_mode)
            return travel / stride + 1;
        const std::int64_t last = (travel + stride - 1) / stride;
        return at(last, 0) < size ? last + 1 : last;
    }
    /// The input coordinate under one tap of the kernel.
    [[nodiscard]] std::int64_t at(std::int64_t output, std::int64_t tap) const {
        return output * stride - pad_before + tap * dilation;
    }
    [[nodiscard]] bool inside(std::int64_t coordinate) const { return coordinate >= 0 && coordinate < size; }
    [[nodiscard]] bool inside_padding(std::int64_t coordinate) const { return coordinate < size + pad_after; }
};

} // namespace cleat::test
