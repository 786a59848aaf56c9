#pragma once

#include "helpers/recipe/builder.hpp"

namespace cleat::detail {

/// `src` has elements. `centered` is optional.
void launch_dynamic_quantize(Builder& builder, const View& src, const View& dst, const View& scale,
                             const View& zero_point, const View& centered);

} // namespace cleat::detail
