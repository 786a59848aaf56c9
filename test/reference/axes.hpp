#pragma once

#include <cleat/tensor_info.hpp>

#include <numeric>

namespace cleat::test {

/// A negative axis counts from the end.
[[nodiscard]] inline std::int64_t axis_of(const Dims& shape, std::int64_t axis) {
    return axis < 0 ? axis + std::ssize(shape) : axis;
}

/// The same for a list, where none means all.
[[nodiscard]] inline Dims axes_of(const Dims& shape, Dims axes) {
    if (axes.empty()) {
        axes.resize(shape.size());
        std::iota(axes.begin(), axes.end(), 0);
    }
    for (std::int64_t& axis : axes)
        axis = axis_of(shape, axis);
    return axes;
}

} // namespace cleat::test
