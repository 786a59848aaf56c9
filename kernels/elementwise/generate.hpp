// Tensors whose elements follow from their places.
#pragma once

#include <cleat/tensor/random.hpp>

#include "helpers/recipe/builder.hpp"

namespace cleat::detail {

void launch_range(Builder& builder, const View& dst, long double start, long double delta);

void launch_random(Builder& builder, const View& seed, const View& dst, const RandomOptions& options);

} // namespace cleat::detail
