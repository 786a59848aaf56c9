#pragma once

#include <cleat/declaration.hpp>

namespace [[gnu::visibility("default")]] cleat {

/// For an integer type, these are whole numbers in its range.
struct RangeOptions {
    long double start = 0;
    long double limit = 0; ///< The first that is left out.
    long double delta = 1;
};

/// ONNX's Range: `dst[i] = start + i delta`, in the type of `dst`. Floats are computed in f32.
struct Range : OperatorType<Range, RangeOptions> {
    static const Declaration& declaration();
};

} // namespace cleat
