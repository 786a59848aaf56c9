#pragma once

#include <cleat/declaration.hpp>

#include <optional>

namespace [[gnu::visibility("default")]] cleat {

struct FftOptions {
    std::int64_t axis = -2;
    std::optional<std::int64_t> dft_length{}; ///< The signal is cut to it, or padded with zeros.
    bool inverse = false;                     ///< It divides by the length.
    /// Forwards, a real signal gives its first `length / 2 + 1` frequencies. Inversely, those give a real signal, which
    /// by default has an even length.
    bool onesided = false;
};

/// ONNX's DFT, of any length, computed in f32. The last axis of `src` and `dst` has 1 for real numbers, and 2 for
/// complex ones. For a short-time transform, give it frames: a descriptor whose strides make them overlap.
struct Fft : OperatorType<Fft, FftOptions, Slot::src> {
    static const Declaration& declaration();
};

} // namespace cleat
