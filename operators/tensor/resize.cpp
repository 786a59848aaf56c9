#include <cleat/tensor/resize.hpp>

#include "helpers/declaration/definition.hpp"
#include "helpers/memory/layout.hpp"
#include "kernels/arguments.hpp"
#include "kernels/resample.hpp"
#include "operators/checks.hpp"

#include <cmath>
#include <limits>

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

/// Keeps the exact coordinates within 64 bits.
constexpr std::int64_t longest_side = 1 << 18;

/// One axis goes from `input` to `output` elements, at the scale `numerator / denominator`.
struct Stretch {
    std::int64_t axis, input, output, numerator, denominator;

    [[nodiscard]] bool changes() const { return numerator != denominator; }
};

Stretch by_scale(std::int64_t axis, std::int64_t input, float scale) {
    if (!(scale >= 1.0F / longest_side && scale <= longest_side))
        refuse("scales must be from 1/{0} to {0}, got {1}", longest_side, scale);
    // Every float is a fraction whose denominator is a power of two.
    const int bits = std::numeric_limits<float>::digits - 1 - std::ilogb(scale);
    const std::int64_t output = scale == 1 ? input : static_cast<std::int64_t>(static_cast<float>(input) * scale);
    return {axis, input, output, static_cast<std::int64_t>(std::ldexp(scale, bits)), std::int64_t{1} << bits};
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
        if (std::min(input, stretch.output) < 1 || std::max(input, stretch.output) > longest_side)
            refuse("{} takes axis {} of src from {} to {} elements; both must be from 1 to {}",
                   by_sizes ? "sizes" : "scales", axes[i], input, stretch.output, longest_side);
        all.push_back(stretch);
    }
    return all;
}

Operands infer_outputs(const Operands& operands, const ResizeOptions& options) {
    const TensorInfo& src = operands.at(Slot::src);
    checked_choice("mode", options.mode);
    checked_choice("coordinate_transformation_mode", options.coordinate_transformation_mode);
    checked_choice("nearest_mode", options.nearest_mode);
    if (options.mode == ResizeMode::linear && !is_float(src.type) && !is_byte(src.type))
        refuse("the mode linear needs a src of f32, f16, bf16, u8 or s8, got {}", to_string(src.type));
    Dims shape = src.shape;
    for (const Stretch& stretch : stretches_of(src, options))
        shape[stretch.axis] = stretch.output;
    return moved_from(src, shape);
}

/// Output position p lies at `(p slope + intercept) / denominator` in the input.
struct Coordinates {
    std::int64_t slope = 0, intercept = 0, denominator = 1;
};

Coordinates coordinates_of(const Stretch& stretch, CoordinateMode mode) {
    const auto [axis, input, output, up, down] = stretch;
    if (mode == CoordinateMode::asymmetric)
        return {down, 0, up};
    if (output == 1 && mode != CoordinateMode::half_pixel)
        return {};
    if (mode == CoordinateMode::align_corners)
        return {(input - 1) * down, 0, input * up - down};
    return {2 * down, down - up, 2 * up};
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

void build(Builder& builder, const ResizeOptions& options) {
    const View src = builder.operand(Slot::src);
    std::vector<MappedAxis> axes;
    for (const Stretch& stretch : stretches_of(src.info, options)) {
        const auto [slope, intercept, denominator] = coordinates_of(stretch, options.coordinate_transformation_mode);
        AxisMap& map = axes.emplace_back(MappedAxis{stretch.axis, {}}).map;
        set_wide(map.slope, slope);
        set_wide(map.intercept, intercept);
        set_wide(map.denominator, denominator);
        set_wide(map.round_up_from, round_up_from(denominator, options.nearest_mode));
    }
    launch_resample(builder, src, builder.operand(Slot::dst), axes, OptionText<ResizeMode>::print(options.mode));
}

} // namespace

const Declaration& Resize::declaration() {
    static const Defined<Options> resize{{
        .name = "resize",
        .summary = "Resizes any axes, by the nearest element or linearly",
        .types = "Any for nearest; f32, f16, bf16, u8 or s8 for linear. dst has the type and quantization of src.",
        .workspace = "None for up to two resized axes; otherwise the result of each pair.",
        .limits = "A resized axis has from 1 to 262144 elements, before and after.",
        .inputs = {{Slot::src, "any shape"}},
        .outputs = {{Slot::dst, "src, resized"}},
        .options = {{"mode", &Options::mode, "the interpolation"},
                    {"scales", &Options::scales, "one for each of axes; a size becomes floor(size scale)"},
                    {"sizes", &Options::sizes, "one for each of axes, in place of scales"},
                    {"axes", &Options::axes, "if left out, all"},
                    {"coordinate_transformation_mode", &Options::coordinate_transformation_mode, "as in ONNX"},
                    {"nearest_mode", &Options::nearest_mode, "as in ONNX"}},
        .infer = infer_outputs,
        .build = build,
    }};
    return resize;
}

} // namespace cleat
