// The host's side of cl_kernels/vision/image.h.
#pragma once

#include <cleat/border.hpp>

#include "cl_kernels/args/image.h"
#include "kernels/arguments.hpp"

namespace cleat::detail {

/// A u8 `[H,W]` view, and what surrounds it.
struct BorderedView {
    View view;
    Border border = Border::reflect101;
    std::int64_t border_value = 0;
};

/// For a kernel with a vector of pixels to each work-item.
KernelConfig pixel_config(const Builder& builder, std::int64_t gpu_lanes);

/// For one whose work-items share local memory. On a CPU a single one does it all, so barriers cost nothing.
KernelConfig team_config(const Builder& builder, std::int64_t gpu_group_size, std::int64_t gpu_lanes);

/// Of the first two axes; zeros if the view is absent.
Rows rows_of(const View& matrix, const KernelConfig& config);
Picture picture_of(const BorderedView& picture, const KernelConfig& config);
VectorGrid vector_grid(std::int64_t height, std::int64_t width, const KernelConfig& config);
Fixed32x64 to_fixed32x64(double value);

} // namespace cleat::detail
