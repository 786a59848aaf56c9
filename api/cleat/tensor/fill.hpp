#pragma once

#include <cleat/declaration.hpp>

namespace [[gnu::visibility("default")]] cleat {

struct FillOptions {
    /// For a plain integer tensor, a whole number in its range; for a quantized one, a real value. The type holds every
    /// double and every s64 exactly.
    long double value = 0;
    Dims shape{}; ///< What `infer` gives. Empty: the shape of `dst`.
};

/// Sets every element of a tensor of any type.
struct Fill : OperatorType<Fill, FillOptions> {
    static const Declaration& declaration();
};

} // namespace cleat
