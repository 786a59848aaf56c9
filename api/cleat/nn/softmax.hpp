#pragma once

#include <cleat/declaration.hpp>

namespace cleat {

struct SoftmaxOptions {
    std::int64_t axis = -1;
    float beta = 1; ///< Multiplies the input; positive.
    bool log = false;
};

/// `exp(d) / sum(exp(d))` along one axis, with `d = beta (x - max x)`, or its logarithm; in f32 or f16.
struct Softmax : OperatorType<Softmax, SoftmaxOptions, Slot::src> {
    static const Declaration& declaration();
};

} // namespace cleat
