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
};

/// ONNX's Resize, with coordinates in exact arithmetic. `nearest` takes any type, and `linear` f32, f16, bf16, u8 and
/// s8; it rounds the integers to even. `dst` has the quantization of `src`. A resized axis has 1 to 262144 elements on
/// each side.
struct Resize : OperatorType<Resize, ResizeOptions, Slot::src> {
    static const Declaration& declaration();
};

} // namespace cleat
