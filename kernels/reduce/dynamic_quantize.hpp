#pragma once

#include "helpers/recipe/builder.hpp"

namespace cleat::detail {

/// `src` has elements.
void launch_dynamic_quantize(Builder& builder, const View& src, const View& dst, const View& scale,
                             const View& zero_point);

} // namespace cleat::detail
