#pragma once

#include <cleat/declaration.hpp>

namespace [[gnu::visibility("default")]] cleat {

enum class ResizeMode { nearest, linear, cubic };
enum class CoordinateMode {
    half_pixel,
    pytorch_half_pixel,
    align_corners,
    asymmetric,
    half_pixel_symmetric,
    tf_crop_and_resize
};
enum class NearestMode { round_prefer_floor, round_prefer_ceil, floor, ceil };
enum class AspectPolicy { stretch, not_larger, not_smaller };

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
    AspectPolicy keep_aspect_ratio_policy = AspectPolicy::stretch; ///< Of `sizes`.
    bool antialias = false;                                        ///< Widens the filter on an axis that shrinks.
    bool exclude_outside = false; ///< Taps outside `src` have no weight. Otherwise they take its edge.
    float cubic_coeff_a = -0.75F;
    /// For `tf_crop_and_resize`, which takes `sizes`: where each of `axes` starts, and then where each ends, from 0
    /// to 1.
    std::vector<float> roi{};
    float extrapolation_value = 0; ///< What lies outside `src` there.
};

/// ONNX's Resize. `nearest` takes any type. The other modes and a crop take floats, u8 and s8, which they round to
/// even. `dst` has the quantization of `src`.
///
/// Coordinates are exact. But a scale such as 1/3 is only as exact as f32, so from `scales` the mode `nearest` computes
/// them in f32, as ONNX Runtime does, on any axis short enough for that.
struct Resize : OperatorType<Resize, ResizeOptions, Slot::src> {
    static const Declaration& declaration();
};

} // namespace cleat
