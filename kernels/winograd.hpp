// 3x3 convolutions by Winograd's minimal filtering, F(2x2,3x3) or F(4x4,3x3).
#pragma once

#include "kernels/conv2d.hpp"

namespace cleat::detail {

Verdict judge_winograd(const Device& device, const Convolution& job);

/// Transforms weights and inputs to the points of a tile, makes one product for each point, and transforms back.
/// The images have their channels innermost.
void build_winograd(Builder& builder, const Convolution& job);

} // namespace cleat::detail
