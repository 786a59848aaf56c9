#pragma once

#include <cleat/declaration.hpp>

namespace [[gnu::visibility("default")]] cleat {

struct ReverseOptions {
    Dims axes{}; ///< Empty: all.
};

/// Reverses the order along some axes of a tensor of any type. `dst` has the quantization of `src`.
struct Reverse : OperatorType<Reverse, ReverseOptions, Slot::src> {
    static const Declaration& declaration();
};

} // namespace cleat
