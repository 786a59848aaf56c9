#pragma once

#include <cleat/declaration.hpp>

namespace [[gnu::visibility("default")]] cleat {

struct CopyOptions {
    /// Otherwise a plain integer that the type of `dst` cannot hold keeps its low bits, as in ONNX's Cast.
    bool saturate = true;
};

/// `dst = src`, between any layouts and types; with strided views it also slices and broadcasts. Within one type it
/// keeps every bit. A cast to a float rounds to nearest; one to an integer truncates and saturates, and NaN gives 0.
///
/// If either side is quantized, per tensor or per axis, it copies real values in f32: it quantizes, dequantizes or
/// requantizes. NaN gives the zero point.
struct Copy : OperatorType<Copy, CopyOptions, Slot::src> {
    static const Declaration& declaration();
};

} // namespace cleat
