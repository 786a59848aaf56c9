#include <cleat/nn/rms_norm.hpp>

#include "operators/trailing_norm.hpp"

namespace cleat {

const Declaration& RmsNorm::declaration() {
    static const detail::Defined<Options> rms_norm{
        detail::define_trailing_norm("rms_norm", "x / sqrt(mean(x x) + epsilon) scale + bias, over the last axes")};
    return rms_norm;
}

} // namespace cleat
