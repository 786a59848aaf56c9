// Windows over volumes, by the kernels for planes.
#pragma once

#include "kernels/conv/conv2d.hpp"
#include "kernels/conv/pool2d.hpp"

namespace cleat::detail {

/// The views of each job have one more axis than for a plane, and its window is over the last two.
void launch_convolution(Builder& builder, Convolution job, const WindowAxis& depth);
void launch_pooling(Builder& builder, const Pooling& job, const WindowAxis& depth);

} // namespace cleat::detail
