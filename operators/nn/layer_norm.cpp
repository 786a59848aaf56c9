#include <cleat/nn/layer_norm.hpp>

#include "operators/trailing_norm.hpp"

namespace cleat {

const Declaration& LayerNorm::declaration() {
    static const detail::Defined<Options> layer_norm{detail::define_trailing_norm(
        "layer_norm", "(x - mean) / sqrt(variance + epsilon) scale + bias, over the last axes")};
    return layer_norm;
}

} // namespace cleat
