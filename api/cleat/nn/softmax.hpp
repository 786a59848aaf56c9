#pragma once

#include <cleat/declaration.hpp>

namespace [[gnu::visibility("default")]] cleat {

struct SoftmaxOptions {
    std::int64_t axis = -1;
    float beta = 1; ///< Multiplies the input; positive.
    bool log = false;
};

/// `exp(d) / sum(exp(d))` along one axis, with `d = beta (x - max x)`, or its logarithm; in f32, f16 or bf16.
///
/// It also takes u8 and s8. `dst` may have any quantization; `infer` gives the scale 1/256 with 0 at the type's lowest
/// value, or for `log` 16/256 with 0 at its highest.
struct Softmax : OperatorType<Softmax, SoftmaxOptions, Slot::src> {
    static const Declaration& declaration();
};

} // namespace cleat
