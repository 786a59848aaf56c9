#pragma once

#include <cleat/declaration.hpp>

namespace cleat {

struct FillOptions {
    double value = 0; ///< For an integer tensor, a whole number in its range.
    Dims shape{};     ///< What `infer` gives. Empty: the shape of `dst`.
};

/// Sets every element of a tensor of any type.
struct Fill : OperatorType<Fill, FillOptions> {
    static const Declaration& declaration();
};

} // namespace cleat
