#pragma once

#include <cleat/declaration.hpp>

namespace [[gnu::visibility("default")]] cleat {

enum class ResizeMode { nearest, linear };
enum class CoordinateMode { half_pixel, pytorch_half_pixel, align_corners, asymmetric };
enum class NearestMode { round_prefer_floor, round_prefer_ceil, floor, ceil };

/// Give either `scales` or `sizes`, with a value for each of `axes`.
struct ResizeOptions {
    ResizeMode mode = ResizeMode::nearest;
    std::vector<float> scales{}; ///< A size becomes `floor(size scale)`, the product taken in f32.
    Dims sizes{};
    Dims axes{}; ///< Empty: all.
    CoordinateMode coordinate_transformation_mode = CoordinateMode::half_pixel;
    NearestMode nearest_mode = NearestMode::round_prefer_floor;
    /// Has `sizes` stand for scales in f32, as in ONNX Runtime.
    bool f32_coordinates = false;
};

/// ONNX's Resize. `nearest` takes any type, and `linear` f32, f16, bf16, u8 and s8; it rounds the integers to even.
/// `dst` has the quantization of `src`.
///
/// Coordinates are exact. But a scale such as 1/3 is only as exact as f32, so from `scales` the mode `nearest` computes
/// them in f32, as ONNX Runtime does, on any axis short enough for that.
struct Resize : OperatorType<Resize, ResizeOptions, Slot::src> {
    static const Declaration& declaration();
};

} // namespace cleat
