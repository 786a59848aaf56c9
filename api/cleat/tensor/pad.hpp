#pragma once

#include <cleat/declaration.hpp>

namespace [[gnu::visibility("default")]] cleat {

/// As in numpy. All but `constant` need an element to repeat.
enum class PadMode { constant, reflect, edge, wrap };

struct PadOptions {
    /// Before each of `axes`, then after each. A negative pad crops, and that happens first.
    Dims pads{};
    PadMode mode = PadMode::constant;
    long double constant_value = 0; ///< As Fill's value.
    Dims axes{};                    ///< Empty: all.
};

/// ONNX's Pad, for any type. `dst` has the quantization of `src`.
struct Pad : OperatorType<Pad, PadOptions, Slot::src> {
    static const Declaration& declaration();
};

} // namespace cleat
