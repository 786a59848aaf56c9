// Nodes that move elements into a new tensor.
#include "onnxruntime/import/rules/steps.hpp"

#include <cleat/tensor/concatenate.hpp>
#include <cleat/tensor/gather.hpp>
#include <cleat/tensor/pad.hpp>
#include <cleat/tensor/resize.hpp>

#include <algorithm>
#include <cmath>

namespace cleat::onnx {
namespace {

void concat(Lowering& node) {
    std::vector<Value> parts;
    for (std::size_t i = 0; i < node.input_count(); ++i)
        parts.push_back(node.input(i));
    node.output(concatenate(node, parts));
}

void gather(Lowering& node) {
    const Value x = node.input(0);
    const std::int64_t axis = node.integer("axis", 0);
    const std::int64_t size = x.info.shape[axis_index(axis, x.info.rank())];
    const auto is_inside = [&](std::int64_t index) { return index >= -size && index < size; };
    node.output(node.call<Gather>({{Slot::src, x}, node.checked(Slot::indices, node.input(1), is_inside)}, {axis}));
}

long double pad_value(Lowering& node) {
    const auto first_of = [&](const auto& values) -> long double {
        return values.empty() ? node.real("value", 0) : static_cast<long double>(values[0]);
    };
    return is_real(node.output_type()) ? first_of(node.reals(2, 0)) : first_of(node.integers(2, zeros));
}

void pad(Lowering& node) {
    using enum PadMode;
    node.output(node.call<Pad>(
        {{Slot::src, node.input(0)}},
        {.pads = node.list("pads", 1, zeros),
         .mode = choice<PadMode>(node.word("mode", "constant"),
                                 {{"constant", constant}, {"reflect", reflect}, {"edge", edge}, {"wrap", wrap}}),
         .constant_value = pad_value(node),
         .axes = node.integers(3, in_order)}));
}

/// Before opset 11, as in Upsample, there was one way to place the pixels.
void resize(Lowering& node) {
    using enum CoordinateMode;
    using enum NearestMode;
    const bool is_old = node.version() < 11;
    const Value x = node.input(0);
    node.ignore({"cubic_coeff_a", "exclude_outside", "extrapolation_value"}); // Of modes that are declined.
    node.require("antialias", 0);
    choice<bool>(node.word("keep_aspect_ratio_policy", "stretch"), {{"stretch", true}});

    const std::size_t scales_input = is_old ? 1 : 2;
    const std::vector<double> scales = node.reals(scales_input, 1);
    const ResizeOptions options{
        .mode = choice<ResizeMode>(node.word("mode", "nearest"),
                                   {{"nearest", ResizeMode::nearest}, {"linear", ResizeMode::linear}}),
        .scales =
            node.attribute<std::vector<float>>("scales").value_or(std::vector<float>{scales.begin(), scales.end()}),
        .sizes = node.integers(3, ones),
        .axes = node.attribute<Dims>("axes").value_or(counting(x.info.rank())),
        .coordinate_transformation_mode =
            choice<CoordinateMode>(node.word("coordinate_transformation_mode", is_old ? "asymmetric" : "half_pixel"),
                                   {{"half_pixel", half_pixel},
                                    {"pytorch_half_pixel", pytorch_half_pixel},
                                    {"align_corners", align_corners},
                                    {"asymmetric", asymmetric}}),
        .nearest_mode = choice<NearestMode>(node.word("nearest_mode", is_old ? "floor" : "round_prefer_floor"),
                                            {{"round_prefer_floor", round_prefer_floor},
                                             {"round_prefer_ceil", round_prefer_ceil},
                                             {"floor", floor},
                                             {"ceil", ceil}}),
        .f32_coordinates = true,
    };
    // For other scales than whole ones, runtimes differ over these two.
    const bool is_disputed =
        options.coordinate_transformation_mode == align_corners || (is_old && options.mode == ResizeMode::nearest);
    const bool may_vary = !scales.empty() && !node.input(scales_input).info.constant;
    if (is_disputed && (may_vary || std::ranges::any_of(options.scales, [](float s) { return s != std::floor(s); })))
        refuse("in this mode, scales must be whole numbers and initializers");
    if (options.mode == ResizeMode::linear && !is_real(x.info.type))
        refuse("ONNX does not say how to round interpolated integers");
    node.output(node.call<Resize>({{Slot::src, x}}, options));
}

} // namespace

Value concatenate(Lowering& node, const std::vector<Value>& parts) {
    Arguments inputs;
    for (const Value& part : parts)
        inputs.push_back({Slot::src[inputs.size()], part});
    return node.call<Concatenate>(inputs, {node.integer("axis", 1)});
}

Rules movement_rules() {
    return {{"Concat", concat}, {"Gather", gather}, {"Pad", pad}, {"Resize", resize}, {"Upsample", resize}};
}

} // namespace cleat::onnx
