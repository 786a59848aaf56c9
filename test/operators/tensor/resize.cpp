#include "reference/axes.hpp"
#include "reference/interpolation.hpp"
#include "reference/quantized/quantization.hpp"

#include <cleat/tensor/resize.hpp>

#include <algorithm>
#include <array>

namespace cleat::test::resize_test {
namespace {

struct Fraction {
    std::int64_t numerator, denominator;
};

double value_of(Fraction x) { return static_cast<double>(x.numerator) / static_cast<double>(x.denominator); }

Fraction exact_fraction(float value) {
    std::int64_t denominator = 1;
    for (; value != std::floor(value); value *= 2)
        denominator *= 2;
    return {static_cast<std::int64_t>(value), denominator};
}

/// One axis that is resized.
struct Stretch {
    std::int64_t axis, inputs, outputs;
    Fraction scale;

    /// Where an output lies among the inputs.
    [[nodiscard]] Fraction coordinate(CoordinateMode mode, std::int64_t output) const {
        const auto [p, q] = scale;
        Fraction x{(2 * output + 1) * q - p, 2 * p};
        if (mode == CoordinateMode::asymmetric)
            x = {output * q, p};
        else if (mode == CoordinateMode::half_pixel_symmetric)
            x.numerator += inputs * p - outputs * q;
        else if (mode != CoordinateMode::half_pixel && outputs == 1)
            x = {0, 1};
        else if (mode == CoordinateMode::align_corners)
            x = {output * (inputs - 1) * q, inputs * p - q}; // ONNX takes the new size before it is rounded.
        return x;
    }
};

std::vector<Stretch> stretches(const Dims& shape, const ResizeOptions& options) {
    std::vector<Stretch> all;
    for (const std::int64_t axis : axes_of(shape, options.axes)) {
        const std::size_t i = all.size();
        const std::int64_t size = shape[axis];
        if (options.scales.empty())
            all.push_back({axis, size, options.sizes[i], {options.sizes[i], size}});
        else
            all.push_back({axis, size, static_cast<std::int64_t>(static_cast<float>(size) * options.scales[i]),
                           exact_fraction(options.scales[i])});
    }
    if (options.sizes.empty() || options.keep_aspect_ratio_policy == AspectPolicy::stretch)
        return all;
    const auto [least, greatest] = std::ranges::minmax(all, {}, [](const Stretch& one) { return value_of(one.scale); });
    for (Stretch& stretch : all) {
        stretch.scale = (options.keep_aspect_ratio_policy == AspectPolicy::not_larger ? least : greatest).scale;
        stretch.outputs = std::llround(static_cast<double>(stretch.inputs) * value_of(stretch.scale));
    }
    return all;
}

/// Cubic, antialiased or cropped, along the stretch that is `listed` at that place in the options.
Real filtered(const Expected& src, Dims index, const Stretch& stretch, std::size_t listed,
              const ResizeOptions& options) {
    const auto last = static_cast<double>(stretch.inputs - 1);
    double x = value_of(stretch.coordinate(options.coordinate_transformation_mode, index[stretch.axis]));
    if (options.coordinate_transformation_mode == CoordinateMode::tf_crop_and_resize) {
        const double part = stretch.outputs > 1 ? value_of({index[stretch.axis], stretch.outputs - 1}) : 0.5;
        x = last * std::lerp(double{options.roi[listed]}, double{options.roi[options.roi.size() / 2 + listed]}, part);
        if (x < 0 || x > last)
            return options.extrapolation_value;
    }
    const bool is_cubic = options.mode == ResizeMode::cubic;
    const double scale = options.antialias ? std::min(value_of(stretch.scale), 1.0) : 1,
                 reach = (is_cubic ? 2 : 1) / scale;
    Sum sum, weights;
    for (std::int64_t tap = std::llrint(std::floor(x - reach)); tap <= std::llrint(std::ceil(x + reach)); ++tap) {
        index[stretch.axis] = std::clamp<std::int64_t>(tap, 0, stretch.inputs - 1);
        const Real weight =
            options.exclude_outside && tap != index[stretch.axis]
                ? 0
                : tap_weight(is_cubic, rounded(static_cast<double>(tap) - x) * rounded(scale), options.cubic_coeff_a);
        weights.add(weight);
        sum.add(weight * src[index]);
    }
    return sum.total() / weights.total();
}

bool rounds_up(NearestMode mode, Fraction part) {
    switch (mode) {
    case NearestMode::round_prefer_floor: return 2 * part.numerator > part.denominator;
    case NearestMode::round_prefer_ceil: return 2 * part.numerator >= part.denominator;
    case NearestMode::ceil: return part.numerator > 0;
    case NearestMode::floor: break;
    }
    return false;
}

/// The nearest element, by the steps of ONNX Runtime's CPU provider.
std::int64_t nearest_in_f32(const Stretch& stretch, const ResizeOptions& options, std::int64_t output) {
    const auto real = [](std::int64_t value) { return static_cast<float>(value); };
    const float scale = real(stretch.scale.numerator) / real(stretch.scale.denominator);
    const CoordinateMode mode = options.coordinate_transformation_mode;
    float x = (real(output) + 0.5F) / scale - 0.5F;
    if (mode == CoordinateMode::asymmetric)
        x = real(output) / scale;
    else if (mode != CoordinateMode::half_pixel && stretch.outputs == 1)
        x = 0;
    else if (mode == CoordinateMode::align_corners)
        x = real(output) * real(stretch.inputs - 1) /
            ((options.scales.empty() ? real(stretch.outputs) : real(stretch.inputs) * scale) - 1);
    const float part = x - std::floor(x);
    const Fraction fraction = std::abs(part - 0.5F) <= 1e-6F ? Fraction{1, 2}
                                                             : Fraction{part > 0.5F ? 3
                                                                        : part > 0  ? 1
                                                                                    : 0,
                                                                        4};
    const std::int64_t index = std::llrint(std::floor(x)) + (rounds_up(options.nearest_mode, fraction) ? 1 : 0);
    return std::clamp<std::int64_t>(index, 0, stretch.inputs - 1);
}

/// The bound covers `a + (b - a) t` as well as the sum of two products. Bytes halfway apart mix exactly, so that the
/// rounding of ties is put to the test.
Real mix(Real a, Real b, Fraction part, bool bytes) {
    if (bytes && 2 * part.numerator == part.denominator && a.error == 0 && b.error == 0)
        return (a.value + b.value) / 2;
    const Real t = rounded(static_cast<double>(part.numerator)) / rounded(static_cast<double>(part.denominator));
    return a * (1 - t) + b * t;
}

Expectations reference(const Problem& problem) {
    const auto& options = problem.options<ResizeOptions>();
    const HostTensor& src = problem[Slot::src];
    const bool linear = options.mode == ResizeMode::linear, bytes = !is_float(src.type);

    Expected dst{src.type, src.shape, {src.values.begin(), src.values.end()}};
    for (std::size_t listed = 0; const Stretch& stretch : stretches(src.shape, options)) {
        Dims shape = dst.shape;
        shape[stretch.axis] = stretch.outputs;
        dst = tabulate(src.type, shape, [&](Dims index) {
            if (options.mode == ResizeMode::cubic || (options.antialias && options.mode == ResizeMode::linear) ||
                options.coordinate_transformation_mode == CoordinateMode::tf_crop_and_resize)
                return filtered(dst, index, stretch, listed, options);
            std::int64_t& position = index[stretch.axis];
            if (!linear && (options.f32_coordinates || !options.scales.empty())) {
                position = nearest_in_f32(stretch, options, position);
                return dst[index];
            }
            Fraction x = stretch.coordinate(options.coordinate_transformation_mode, position);
            x.numerator = std::clamp<std::int64_t>(x.numerator, 0, (stretch.inputs - 1) * x.denominator);
            const Fraction part{x.numerator % x.denominator, x.denominator};
            position = x.numerator / x.denominator;
            const Real below = dst[index];
            if (linear ? part.numerator == 0 : !rounds_up(options.nearest_mode, part))
                return below;
            ++position;
            return linear ? mix(below, dst[index], part, bytes) : dst[index];
        });
        ++listed;
    }
    if (bytes)
        for (Real& x : dst.values)
            x = exactly(std::nearbyint, x);
    return {{Slot::dst, std::move(dst)}};
}

std::string random_case(Draw& draw) {
    const bool linear = draw.chance(0.5), by_scales = draw.chance(0.5);
    const char* const type = linear ? draw.pick({"f32", "f32", "f16", "bf16", "u8", "s8"}) : draw.any_type();
    const Dims shape = draw.shape(draw.pick({1, 2, 3, 4}), 800), axes = draw.axes(shape.size());
    std::string amounts;
    for (const std::int64_t axis : axes) {
        const double scale = shape[axis] < 4 ? draw.pick({1.0, 2.0, 2.7}) : draw.pick({0.5, 0.6, 1.0, 1.5, 2.0});
        amounts += by_scales ? fmt::format(",{}", scale) : fmt::format(",{}", draw.size(2 * shape[axis]));
    }
    const std::array coordinates{"half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"};
    const std::array roundings{"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"};
    const char* const coordinate = coordinates.at(draw.between(0, 3));
    const std::string mode = linear ? draw.pick({"mode=linear", "mode=linear", "mode=cubic", "mode=linear antialias=1"})
                                    : fmt::format("nearest_mode={}", roundings.at(draw.between(0, 3)));
    return fmt::format("src={}[{}] axes={} {}={} coordinate_transformation_mode={} {}", type, commas(shape),
                       commas(axes), by_scales ? "scales" : "sizes", amounts.substr(1), coordinate, mode);
}

const RegisteredSuite suite{{
    .name = "resize",
    .reference = reference,
    .mixes_floats = true,
    .has_tables = true,
    .contract = {"src=f32[2,5,7] sizes=2,3,11", "src=f32[1,8,3,4]:last axes=2,3 scales=2,1.5 mode=linear",
                 "src=f32[9,4] sizes=4,7 mode=cubic antialias=1"},
    .edges =
        {
            "src=f32[2]:is[1,2] scales=2 mode=linear dst=f32[4]:is[1,1.25,1.75,2]",
            "src=f32[2]:is[1,4] sizes=4 mode=linear coordinate_transformation_mode=align_corners "
            "dst=f32[4]:is[1,2,3,4]",
            "src=f32[2]:is[1,2] sizes=4 mode=linear coordinate_transformation_mode=asymmetric dst=f32[4]:is[1,1.5,2,2]",
            "src=f32[3]:is[1,2,4] sizes=1 mode=linear dst=f32[1]:is[2]",
            "src=f32[3]:is[1,2,4] sizes=1 mode=linear coordinate_transformation_mode=pytorch_half_pixel "
            "dst=f32[1]:is[1]",
            "src=f32[3]:is[1,2,4] sizes=1 mode=linear coordinate_transformation_mode=align_corners dst=f32[1]:is[1]",
            "src=f32[4]:is[1,2,3,4] sizes=2 dst=f32[2]:is[1,3]",
            "src=f32[4]:is[1,2,3,4] sizes=2 nearest_mode=round_prefer_ceil dst=f32[2]:is[2,4]",
            "src=f32[2]:is[1,2] sizes=4 nearest_mode=floor dst=f32[4]:is[1,1,1,2]",
            "src=f32[2]:is[1,2] sizes=4 nearest_mode=ceil dst=f32[4]:is[1,2,2,2]",
            // The scale, and not the ratio of the sizes, places the outputs.
            "src=f32[3]:is[0,5,10] scales=1.25 mode=linear coordinate_transformation_mode=asymmetric "
            "dst=f32[3]:is[0,4,8]",
            "src=f32[10] scales=0.7 dst=f32[7]",
            "src=f32[2,7,100] scales=1,3,2.7 mode=linear",
            "src=f32[1,21,5,6]:last scales=1,1,2,1.5 mode=linear",
            "src=f32[1,3,5,6]:last scales=1,1,2,1.5 mode=linear",
            // Ties and whole coordinates that f32 arithmetic would miss.
            "src=f32[14,26] sizes=46,22 coordinate_transformation_mode=asymmetric nearest_mode=floor",
            "src=f32[20] sizes=6 nearest_mode=round_prefer_ceil",
            // The scale is a little over a third.
            "src=f32[9]:is[0,1,2,3,4,5,6,7,8] scales=0.33333334 coordinate_transformation_mode=asymmetric "
            "nearest_mode=floor dst=f32[3]:is[0,3,6]",
            "src=f32[14,26] sizes=46,22 coordinate_transformation_mode=asymmetric nearest_mode=floor f32_coordinates=1",
            "src=f32[2] scales=0.4",
            "src=f32[2] sizes=0",
            "src=f32[874] scales=300 mode=linear",
            "src=f32[300001] scales=0.00001 mode=linear",
            "src=f32[262146] sizes=262145",
            "src=f32[262145] sizes=262146 mode=linear coordinate_transformation_mode=align_corners",
            "src=f32[100003] scales=2.6",
            "src=u8[8]:q[0.5,1]:is[0,1,1,2,2,3,254,255] sizes=4 mode=linear dst=u8[4]:q[0.5,1]:is[0,2,2,254]",
            "src=s8[4]:is[-1,-2,-2,-3] sizes=2 mode=linear dst=s8[2]:is[-2,-2]",
            // Neighbours along an axis that keeps its size do not mix.
            "src=f32[2,2]:is[1,3,nan,nan] sizes=2,1 mode=linear dst=f32[2,1]:is[2,nan]",
            "src=f32[2]:is[3e38,-3e38] sizes=1 mode=linear dst=f32[1]:is[0]",
            "src=f32[0,3] axes=1 sizes=5",
            "src=f32[0,3] scales=1,2 mode=linear",
            "src=f32[1,1] sizes=3,757 mode=linear",
            "src=f32[3,2,5,3,2] sizes=2,3,7,2,5 mode=linear",
            "src=f32[2,1,2,3,2,1,2,3] axes=-1,0,3 sizes=5,3,2",
            "src=f16[2,16,5,6]:last scales=1,1,2,2 mode=linear",
            "src=s64[5,3] sizes=7,7",
            "src=f32[4]:is[0,0,1,0] sizes=7 mode=cubic coordinate_transformation_mode=align_corners "
            "dst=f32[7]:is[0,-0.09375,0,0.59375,1,0.59375,0]",
            "src=f32[4]:is[0,8,0,0] sizes=2 mode=linear antialias=1 dst=f32[2]:is[3,1]",
            "src=f32[3]:is[0,2,4] sizes=3 mode=linear coordinate_transformation_mode=tf_crop_and_resize roi=0.75,1.25 "
            "extrapolation_value=9 dst=f32[3]:is[3,4,9]",
            "src=f32[5,7] sizes=1,9 mode=cubic coordinate_transformation_mode=tf_crop_and_resize roi=0.1,1,0.7,0",
            "src=f32[5,7] scales=0.7,1.9 mode=linear coordinate_transformation_mode=half_pixel_symmetric",
            "src=f32[7,9] scales=2.5,0.6 mode=cubic cubic_coeff_a=-0.5 exclude_outside=1",
            "src=f32[5000] sizes=3 mode=cubic antialias=1",
            "src=f32[4,6] sizes=7,7 keep_aspect_ratio_policy=not_larger dst=f32[5,7]",
            "src=f32[4,6] sizes=7,7 keep_aspect_ratio_policy=not_smaller mode=linear dst=f32[7,11]",
        },
    .random_case = random_case,
    .refusals =
        {
            {"src=f32[2] dst=f32[2]", "scales"},
            {"src=f32[2] dst=f32[2] sizes=2 mode=cubic cubic_coeff_a=1e30", "cubic_coeff_a"},
            {"src=f32[2] dst=f32[2] sizes=2 coordinate_transformation_mode=tf_crop_and_resize", "roi"},
            {"src=f32[2] dst=f32[4] scales=2 sizes=4", "sizes"},
            {"src=f32[2,2] dst=f32[4,4] scales=2", "scales"},
            {"src=f32[2,2] dst=f32[2,4] sizes=2,4 axes=1", "sizes"},
            {"src=f32[2] dst=f32[0] scales=0", "scales"},
            {"src=f32[2] dst=f32[2] scales=-1", "scales"},
            {"src=f32[2] dst=f32[2] scales=1e30", "scales"},
            {"src=f32[2] dst=f32[2] sizes=-2", "sizes"},
            {"src=f32[0] dst=f32[2] sizes=2", "src"},
            {"src=s32[2] dst=s32[4] sizes=4 mode=linear", "src"},
            {"src=f32[2] dst=f32[4] sizes=4 axes=1", "axes"},
            {"src=f32[2,2] dst=f32[2,4] sizes=4,4 axes=1,-1", "axes"},
            {"src=f32[2] dst=f32[5] sizes=4", "dst"},
            {"src=f32[2] dst=f16[4] sizes=4", "dst"},
            {"src=u8[2]:q[1,0] dst=u8[4]:q[2,0] sizes=4", "dst"},
        },
}};

} // namespace
} // namespace cleat::test::resize_test
