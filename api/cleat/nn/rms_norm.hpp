#pragma once

#include <cleat/nn/layer_norm.hpp>

namespace [[gnu::visibility("default")]] cleat {

/// `x / sqrt(mean(x x) + epsilon) scale + bias`; otherwise as LayerNorm.
struct RmsNorm : OperatorType<RmsNorm, LayerNormOptions, Slot::src, Slot::scale> {
    static const Declaration& declaration();
};

} // namespace cleat
