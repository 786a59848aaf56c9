#pragma once

#include <cleat/declaration.hpp>

namespace [[gnu::visibility("default")]] cleat {

struct LayerNormOptions {
    std::int64_t axis = -1; ///< The first of the axes that are normalized together.
    float epsilon = 1e-5F;
};

/// `(x - mean) / sqrt(variance + epsilon) scale + bias` over the axes from `axis` on, in f32, f16 or bf16. `scale` and
/// the optional `bias` broadcast to those axes.
struct LayerNorm : OperatorType<LayerNorm, LayerNormOptions, Slot::src, Slot::scale> {
    static const Declaration& declaration();
};

} // namespace cleat
