#pragma once

#include <cleat/declaration.hpp>

namespace [[gnu::visibility("default")]] cleat {

enum class Distribution { uniform, normal };

struct RandomOptions {
    Distribution distribution = Distribution::uniform;
    /// Each is `offset + scale x`, where x is uniform in [0, 1), or a standard normal.
    float offset = 0;
    float scale = 1;
    Dims shape{}; ///< What `infer` gives. Empty: the shape of `dst`.
};

/// Random floats. Each depends only on its place in row-major order and on the s64 `seed[2]`, which is a key and the
/// number of the draw.
struct Random : OperatorByName<Random, RandomOptions> {
    static constexpr Slot seed{"seed"};

    static const Declaration& declaration();
};

} // namespace cleat
