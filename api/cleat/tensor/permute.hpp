#pragma once

#include <cleat/declaration.hpp>

namespace [[gnu::visibility("default")]] cleat {

struct PermuteOptions {
    Dims perm{}; ///< Axis `i` of `dst` is axis `perm[i]` of `src`. Empty: the axes reversed.
};

/// Reorders the axes of a tensor of any type. `dst` has the quantization of `src`.
struct Permute : OperatorType<Permute, PermuteOptions, Slot::src> {
    static const Declaration& declaration();
};

} // namespace cleat
