// Smaller copies of a u8 picture, as OpenCV makes them.
#pragma once

#include "kernels/vision/image.hpp"

namespace cleat::detail {

/// The shape of the next level of a Gaussian pyramid.
Dims pyr_down_shape(const Dims& shape);

void launch_pyr_down(Builder& builder, const BorderedView& src, const View& dst);

/// Bilinear, to a size that is no larger either way.
void launch_resize_exact(Builder& builder, const View& src, const View& dst);

} // namespace cleat::detail
