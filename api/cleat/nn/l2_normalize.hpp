#pragma once

#include <cleat/declaration.hpp>

namespace [[gnu::visibility("default")]] cleat {

struct L2NormalizeOptions {
    std::int64_t axis = -1;
    float epsilon = 1e-12F;
};

/// `x / sqrt(max(sum(x x), epsilon))` along one axis, in f32, f16 or bf16. The squares cannot overflow, and zeros give
/// zeros.
struct L2Normalize : OperatorType<L2Normalize, L2NormalizeOptions, Slot::src> {
    static const Declaration& declaration();
};

} // namespace cleat
