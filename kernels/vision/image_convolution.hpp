#pragma once

#include "kernels/vision/image.hpp"

namespace cleat::detail {

struct Filter {
    std::int64_t height, width;
    Dims matrix;
    std::int64_t scale; ///< Positive.
};

void launch_filter(Builder& builder, const BorderedView& src, const View& dst, const Filter& filter);

} // namespace cleat::detail
