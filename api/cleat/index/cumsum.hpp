#pragma once

#include <cleat/declaration.hpp>

namespace [[gnu::visibility("default")]] cleat {

struct CumsumOptions {
    std::int64_t axis = 0;
    bool exclusive = false; ///< A sum leaves out the element at its own place.
    bool reverse = false;   ///< The sums run from the end.
};

/// ONNX's CumSum: running sums along an axis. Floats are summed in f32; s32 and s64 are exact, and wrap.
struct Cumsum : OperatorType<Cumsum, CumsumOptions, Slot::src> {
    static const Declaration& declaration();
};

} // namespace cleat
