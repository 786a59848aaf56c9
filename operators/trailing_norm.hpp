// layer_norm and rms_norm, which differ only in their statistics.
#pragma once

#include <cleat/nn/layer_norm.hpp>

#include "helpers/declaration/definition.hpp"

namespace cleat::detail {

/// `name` is also the kind in cl_kernels/reduce/normalize.h.
Definition<LayerNormOptions> define_trailing_norm(std::string_view name, std::string_view summary);

} // namespace cleat::detail
