#include <cleat/tensor/resize.hpp>

#include "helpers/arithmetic.hpp"
#include "helpers/declaration/definition.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/arguments.hpp"
#include "kernels/movement/interpolate.hpp"
#include "kernels/movement/resample.hpp"
#include "operators/checks.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

namespace cleat {

namespace detail {

inline constexpr auto aspect_policy_names = std::to_array<std::string_view>({"stretch", "not_larger", "not_smaller"});

template <>
inline constexpr std::span<const std::string_view> choice_names<AspectPolicy> = aspect_policy_names;

inline constexpr auto coordinate_mode_names = std::to_array<std::string_view>(
    {"half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric", "half_pixel_symmetric", "tf_crop_and_resize"});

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
    std::optional<std::pair<float, float>> crop{};

    [[nodiscard]] bool changes() const { return numerator != denominator || (crop && crop != std::pair{0.0F, 1.0F}); }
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

bool crops(const ResizeOptions& options) {
    return options.coordinate_transformation_mode == CoordinateMode::tf_crop_and_resize;
}

bool gives_real_values(const ResizeOptions& options) { return options.mode != ResizeMode::nearest || crops(options); }

/// All take the least or the greatest of their scales.
void keep_aspect_ratio(std::span<Stretch> stretches, AspectPolicy policy) {
    if (stretches.empty() || std::ranges::count(stretches, 0, &Stretch::input) > 0)
        refuse("keep_aspect_ratio_policy needs a src that has elements along its axes");
    const auto [least, greatest] = std::ranges::minmax(
        stretches, [](const Stretch& a, const Stretch& b) { return a.output * b.input < b.output * a.input; });
    const Stretch& model = policy == AspectPolicy::not_larger ? least : greatest;
    for (Stretch& stretch : stretches)
        stretch = {stretch.axis, stretch.input, (stretch.input * model.output + model.input / 2) / model.input,
                   model.output, model.input};
}

void add_crops(std::span<Stretch> stretches, const ResizeOptions& options) {
    constexpr float furthest = 1024;
    if (options.sizes.empty() || options.roi.size() != 2 * stretches.size() ||
        !std::ranges::all_of(options.roi, [](float end) { return std::abs(end) <= furthest; }))
        refuse("tf_crop_and_resize needs sizes, and a roi of {0} values from -{1} to {1}", 2 * stretches.size(),
               furthest);
    for (std::size_t i = 0; i < stretches.size(); ++i) {
        stretches[i].crop = {options.roi[i], options.roi[stretches.size() + i]};
        check_range("the product of a cropped axis and its sizes", stretches[i].input * stretches[i].output, 0,
                    std::int64_t{1} << 40);
    }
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
        all.push_back(by_sizes ? Stretch{axes[i], input, options.sizes[i], options.sizes[i], input}
                               : by_scale(axes[i], input, options.scales[i]));
        if (input == 0 && all.back().output > 0)
            refuse("sizes asks for {} elements along axis {}, but src has none", all.back().output, axes[i]);
    }
    if (by_sizes && options.keep_aspect_ratio_policy != AspectPolicy::stretch)
        keep_aspect_ratio(all, options.keep_aspect_ratio_policy);
    if (crops(options))
        add_crops(all, options);
    std::erase_if(all, [](const Stretch& stretch) { return !stretch.changes(); });
    return all;
}

bool needs_filter(const ResizeOptions& options) {
    return options.mode == ResizeMode::cubic || (options.mode == ResizeMode::linear && options.antialias) ||
           crops(options);
}

Operands infer_resize(const Operands& operands, const ResizeOptions& options) {
    const TensorInfo& src = operands.at(Slot::src);
    checked_choice("mode", options.mode);
    checked_choice("coordinate_transformation_mode", options.coordinate_transformation_mode);
    checked_choice("nearest_mode", options.nearest_mode);
    checked_choice("keep_aspect_ratio_policy", options.keep_aspect_ratio_policy);
    if (!(std::abs(options.cubic_coeff_a) <= 2))
        refuse("cubic_coeff_a must be from -2 to 2, got {}", options.cubic_coeff_a);
    if (gives_real_values(options) && !is_float(src.type) && !is_byte(src.type))
        refuse("interpolating or cropping needs a src of f32, f16, bf16, u8 or s8, got {}", to_string(src.type));
    Dims shape = src.shape;
    for (const Stretch& stretch : stretches_of(src, options)) {
        shape[stretch.axis] = stretch.output;
        if (needs_filter(options))
            check_range("the longer of an axis and its new size", std::max(stretch.input, stretch.output), 0,
                        longest_filtered_axis);
    }
    if (gives_real_values(options) && is_float(src.type))
        return {{Slot::dst, dense_like(src, shape, float_output(operands, Slot::src))}};
    return moved_from(src, shape);
}

/// Output position p lies at `(p slope + intercept) / denominator` in the input.
struct Coordinates {
    std::int64_t slope = 0, intercept = 0, denominator = 1;
};

/// The numerator stays within 64 bits at every position.
Coordinates coordinates_of(const Stretch& stretch, CoordinateMode mode) {
    auto [axis, input, output, up, down, crop] = stretch;
    if (crop) {
        // In fixed point, with both ends exact.
        const int bits = 50 - static_cast<int>(std::bit_width(static_cast<std::uint64_t>(input * output)));
        const auto fixed = [&, last = input - 1](float end) {
            return std::llround(std::ldexp(end * static_cast<double>(last), bits));
        };
        const std::int64_t start = fixed(crop->first), end = fixed(crop->second), one = std::int64_t{1} << bits;
        return output == 1 ? Coordinates{0, start + end, 2 * one}
                           : Coordinates{end - start, start * (output - 1), one * (output - 1)};
    }
    if (mode == CoordinateMode::half_pixel_symmetric)
        return {2 * down, down * (1 - output) + up * (input - 1), 2 * up};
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
    std::vector<FilteredAxis> filtered;
    for (const Stretch& stretch : stretches_of(src.info, options)) {
        const auto [slope, intercept, denominator] = coordinates_of(stretch, options.coordinate_transformation_mode);
        AxisMap& map = axes.emplace_back(MappedAxis{stretch.axis, {}}).map;
        const bool is_in_f32 = (options.f32_coordinates || !options.scales.empty()) &&
                               options.coordinate_transformation_mode != CoordinateMode::half_pixel_symmetric;
        if (is_in_f32 && std::max(stretch.input, stretch.output) <= longest_f32_side) {
            map.in_f32 = float_coordinates_of(stretch, options.coordinate_transformation_mode);
            map.least_to_round_up = least_to_round_up(options.nearest_mode);
        }
        write_i64(map.slope, slope);
        write_i64(map.intercept, intercept);
        write_i64(map.denominator, denominator);
        write_i64(map.round_up_from, round_up_from(denominator, options.nearest_mode));
        filtered.push_back({axes.back(), options.antialias && options.mode != ResizeMode::nearest
                                             ? std::min(stretch.scale(), 1.0F)
                                             : 1});
    }
    if (needs_filter(options))
        return launch_filters(builder, src, builder.operand(Slot::dst), std::move(filtered), options);
    launch_resample(builder, src, builder.operand(Slot::dst), axes, OptionText<ResizeMode>::print(options.mode));
}

} // namespace

const Declaration& Resize::declaration() {
    static const Defined<Options> resize{{
        .name = "resize",
        .summary = "Resizes any axes: by the nearest element, linearly or cubically",
        .types = "Any for nearest. The other modes and a crop take f32, f16, bf16, u8 or s8. dst has the type and "
                 "quantization of src, or then any other floating-point type.",
        .workspace = "The result of each pair of axes but the last. For cubic, antialias or a crop, that of each axis, "
                     "and the weights.",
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
                    {"f32_coordinates", &Options::f32_coordinates, "nearest computes them in f32 from sizes too"},
                    {"keep_aspect_ratio_policy", &Options::keep_aspect_ratio_policy,
                     "all axes take the least or the greatest scale of sizes"},
                    {"antialias", &Options::antialias, "widens the filter on an axis that shrinks"},
                    {"exclude_outside", &Options::exclude_outside, "taps outside src have no weight"},
                    {"cubic_coeff_a", &Options::cubic_coeff_a, "-0.75 as in PyTorch, or -0.5 as in Pillow"},
                    {"roi", &Options::roi,
                     "for tf_crop_and_resize: the starts of axes and then their ends, from 0 to 1"},
                    {"extrapolation_value", &Options::extrapolation_value, "what a crop finds outside src"}},
        .infer = infer_resize,
        .build = build_resize,
    }};
    return resize;
}

} // namespace cleat
