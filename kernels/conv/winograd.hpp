// 3x3 convolutions by Winograd's minimal filtering, F(2x2,3x3) or F(4x4,3x3).
#pragma once

#include "kernels/conv/conv2d.hpp"

namespace cleat::detail {

/// Transforms weights and inputs to the points of a tile, makes one product for each point, and transforms back.
/// The images have their channels innermost. Its members are the two sizes of tile.
Family<Convolution> winograd_family(std::string_view name);

} // namespace cleat::detail
