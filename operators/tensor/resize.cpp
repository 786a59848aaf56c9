#include <cleat/tensor/resize.hpp>

#include "helpers/arithmetic.hpp"
#include "helpers/declaration/definition.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/arguments.hpp"
#include "kernels/movement/resample.hpp"
#include "operators/checks.hpp"

#include <cmath>
#include <limits>
#include <numeric>

namespace cleat {

namespace detail {

inline constexpr auto resize_mode_names = std::to_array<std::string_view>({"nearest", "linear"});

template <>
inline constexpr std::span<const std::string_view> choice_names<ResizeMode> = resize_mode_names;

inline constexpr auto coordinate_mode_names =
    std::to_array<std::string_view>({"half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"});

template <>
inline constexpr std::span<const std::string_view> choice_names<CoordinateMode> = coordinate_mode_names;

inline constexpr auto nearest_mode_names =
    std::to_array<std::string_view>({"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"});

template <>
inline constexpr std::span<const std::string_view> choice_names<NearestMode> = nearest_mode_names;

} // namespace detail

using namespace detail;

namespace {

/// The longest side whose coordinates an f32 holds, with their halves.
constexpr std::int64_t longest_f32_side = 1 << 23;

/// One axis goes from `input` to `output` elements, at the scale `numerator / denominator`.
struct Stretch {
    std::int64_t axis, input, output, numerator, denominator;

    [[nodiscard]] bool changes() const { return numerator != denominator; }
    [[nodiscard]] float scale() const { return static_cast<float>(numerator) / static_cast<float>(denominator); }
};

Stretch by_scale(std::int64_t axis, std::int64_t input, float scale) {
    const float output = static_cast<float>(input) * scale;
    if (!(scale > 0 && output < 0x1p31F) && scale != 1)
        refuse("scales must be positive and leave at most {} elements, got {} for {}", max_elements, scale, input);
    if (scale == 1 || output < 1)
        return {axis, input, scale == 1 ? input : 0, scale == 1 ? 1 : 0, 1};
    // Every float is a fraction whose denominator is a power of two.
    const int bits = std::max(std::numeric_limits<float>::digits - 1 - std::ilogb(scale), 0);
    const auto numerator = static_cast<std::int64_t>(std::ldexp(scale, bits));
    const std::int64_t common = std::gcd(numerator, std::int64_t{1} << bits);
    return {axis, input, static_cast<std::int64_t>(output), numerator / common, (std::int64_t{1} << bits) / common};
}

std::vector<Stretch> stretches_of(const TensorInfo& src, const ResizeOptions& options) {
    const Dims axes = checked_axes(options.axes, src.rank());
    if (options.scales.empty() == options.sizes.empty())
        refuse("give either scales or sizes");
    const bool by_sizes = options.scales.empty();
    if (by_sizes)
        check_list("sizes", options.sizes, axes.size(), 0);
    else if (options.scales.size() != axes.size())
        refuse("scales must be {} values, got {}", axes.size(), options.scales.size());

    std::vector<Stretch> all;
    for (std::size_t i = 0; i < axes.size(); ++i) {
        const std::int64_t input = src.shape[axes[i]];
        const Stretch stretch = by_sizes ? Stretch{axes[i], input, options.sizes[i], options.sizes[i], input}
                                         : by_scale(axes[i], input, options.scales[i]);
        if (!stretch.changes())
            continue;
        if (input == 0 && stretch.output > 0)
            refuse("sizes asks for {} elements along axis {}, but src has none", stretch.output, axes[i]);
        all.push_back(stretch);
    }
    return all;
}

Operands infer_resize(const Operands& operands, const ResizeOptions& options) {
    const TensorInfo& src = operands.at(Slot::src);
    checked_choice("mode", options.mode);
    checked_choice("coordinate_transformation_mode", options.coordinate_transformation_mode);
    checked_choice("nearest_mode", options.nearest_mode);
    if (options.mode == ResizeMode::linear && !is_float(src.type) && !is_byte(src.type))
        refuse("the mode linear needs a src of f32, f16, bf16, u8 or s8, got {}", to_string(src.type));
    Dims shape = src.shape;
    for (const Stretch& stretch : stretches_of(src, options))
        shape[stretch.axis] = stretch.output;
    if (options.mode == ResizeMode::linear && is_float(src.type))
        return {{Slot::dst, dense_like(src, shape, float_output(operands, Slot::src))}};
    return moved_from(src, shape);
}

/// Output position p lies at `(p slope + intercept) / denominator` in the input.
struct Coordinates {
    std::int64_t slope = 0, intercept = 0, denominator = 1;
};

/// The numerator stays within 64 bits at every position.
Coordinates coordinates_of(const Stretch& stretch, CoordinateMode mode) {
    auto [axis, input, output, up, down] = stretch;
    if (mode == CoordinateMode::asymmetric)
        return {down, 0, up};
    if (output == 1 && mode != CoordinateMode::half_pixel)
        return {};
    if (mode == CoordinateMode::align_corners) {
        if (down == input) // As from sizes.
            return {input - 1, 0, up - 1};
        // The new size less 1 is span / down. On a long axis that loses its lowest bits, under 2^-29 of it.
        std::int64_t span = input * up - down;
        for (; saturating_mul_add(span, input) > std::int64_t{1} << 62; down /= 2)
            span /= 2;
        return {(input - 1) * down, 0, span};
    }
    return {2 * down, down - up, 2 * up};
}

/// The same in the steps of ONNX Runtime.
FloatCoordinates float_coordinates_of(const Stretch& stretch, CoordinateMode mode) {
    const auto size = [](std::int64_t count) { return static_cast<float>(count); };
    if (mode == CoordinateMode::asymmetric)
        return {0, 1, stretch.scale()};
    if (stretch.output == 1 && mode != CoordinateMode::half_pixel)
        return {0, 0, 1};
    if (mode != CoordinateMode::align_corners)
        return {0.5F, 1, stretch.scale()};
    const float length =
        stretch.denominator == stretch.input ? size(stretch.output) : size(stretch.input) * stretch.scale();
    return {0, size(stretch.input - 1), length - 1};
}

/// The least fraction that rounds up. ONNX Runtime takes one within a millionth of a half for that tie.
float least_to_round_up(NearestMode mode) {
    switch (mode) {
    case NearestMode::round_prefer_floor: return 0.5F + 1e-6F;
    case NearestMode::round_prefer_ceil: return 0.5F - 1e-6F;
    case NearestMode::floor: return 1;
    default: return std::numeric_limits<float>::min();
    }
}

/// The least remainder that rounds up.
std::int64_t round_up_from(std::int64_t denominator, NearestMode mode) {
    switch (mode) {
    case NearestMode::round_prefer_floor: return denominator / 2 + 1;
    case NearestMode::round_prefer_ceil: return (denominator + 1) / 2;
    case NearestMode::floor: return denominator;
    default: return 1;
    }
}

void build_resize(Builder& builder, const ResizeOptions& options) {
    const View src = builder.operand(Slot::src);
    std::vector<MappedAxis> axes;
    for (const Stretch& stretch : stretches_of(src.info, options)) {
        const auto [slope, intercept, denominator] = coordinates_of(stretch, options.coordinate_transformation_mode);
        AxisMap& map = axes.emplace_back(MappedAxis{stretch.axis, {}}).map;
        const bool is_in_f32 = options.f32_coordinates || !options.scales.empty();
        if (is_in_f32 && std::max(stretch.input, stretch.output) <= longest_f32_side) {
            map.in_f32 = float_coordinates_of(stretch, options.coordinate_transformation_mode);
            map.least_to_round_up = least_to_round_up(options.nearest_mode);
        }
        write_i64(map.slope, slope);
        write_i64(map.intercept, intercept);
        write_i64(map.denominator, denominator);
        write_i64(map.round_up_from, round_up_from(denominator, options.nearest_mode));
    }
    launch_resample(builder, src, builder.operand(Slot::dst), axes, OptionText<ResizeMode>::print(options.mode));
}

} // namespace

const Declaration& Resize::declaration() {
    static const Defined<Options> resize{{
        .name = "resize",
        .summary = "Resizes any axes, by the nearest element or linearly",
        .types = "Any for nearest; f32, f16, bf16, u8 or s8 for linear. dst has the type and quantization of src, or "
                 "for linear any other floating-point type.",
        .workspace = "None for up to two resized axes; otherwise the result of each pair.",
        .limits =
            "Coordinates are exact, except that nearest computes them from scales in f32, as ONNX Runtime does, on "
            "an axis of up to 2^23 elements.",
        .inputs = {{Slot::src, "any shape"}},
        .outputs = {{Slot::dst, "src, resized"}},
        .options = {{"mode", &Options::mode, "the interpolation"},
                    {"scales", &Options::scales, "one for each of axes; a size becomes floor(size scale)"},
                    {"sizes", &Options::sizes, "one for each of axes, in place of scales"},
                    {"axes", &Options::axes, "if left out, all"},
                    {"coordinate_transformation_mode", &Options::coordinate_transformation_mode, "as in ONNX"},
                    {"nearest_mode", &Options::nearest_mode, "as in ONNX"},
                    {"f32_coordinates", &Options::f32_coordinates, "nearest computes them in f32 from sizes too"}},
        .infer = infer_resize,
        .build = build_resize,
    }};
    return resize;
}

} // namespace cleat
