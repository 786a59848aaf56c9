#pragma once

#include "helpers/recipe/builder.hpp"

namespace cleat::detail {

/// All have one type. An input whose quantization differs from that of `dst` is requantized.
void launch_concatenate(Builder& builder, const std::vector<View>& inputs, const View& dst, std::int64_t axis);

} // namespace cleat::detail
