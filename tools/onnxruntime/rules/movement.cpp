// Nodes that move elements into a new tensor.
#include "onnxruntime/rules/steps.hpp"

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
    node.output(
        node.call<Gather>({{Slot::src, node.input(0)}, {Slot::indices, node.input(1)}}, {node.integer("axis", 0)}));
}

void pad(Lowering& node) {
    using enum PadMode;
    const std::vector<double> value = node.reals(2, 0);
    if (!value.empty() && node.output_type() == DataType::s64 && std::abs(value[0]) >= 0x1p53)
        refuse("the constant must be less than 2^53");
    node.output(node.call<Pad>(
        {{Slot::src, node.input(0)}},
        {.pads = node.list("pads", 1, zeros),
         .mode = choice<PadMode>(node.word("mode", "constant"),
                                 {{"constant", constant}, {"reflect", reflect}, {"edge", edge}, {"wrap", wrap}}),
         .constant_value = value.empty() ? node.real("value", 0) : value[0],
         .axes = node.integers(3, in_order)}));
}

/// Leaves out the axes that keep their size, which `resize` would otherwise hold to its limits.
template <class Amount>
void drop_unchanged(Dims& axes, std::vector<Amount>& amounts, const std::function<Amount(std::int64_t)>& unchanged) {
    for (std::size_t i = amounts.size(); i-- > 0 && amounts.size() == axes.size() && axes.size() > 1;)
        if (amounts[i] == unchanged(axes[i])) {
            axes.erase(axes.begin() + static_cast<std::ptrdiff_t>(i));
            amounts.erase(amounts.begin() + static_cast<std::ptrdiff_t>(i));
        }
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
    ResizeOptions options{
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
    };
    // For other scales than whole ones, runtimes differ over these two.
    const bool is_disputed =
        options.coordinate_transformation_mode == align_corners || (is_old && options.mode == ResizeMode::nearest);
    const bool may_vary = !scales.empty() && !node.input(scales_input).info.constant;
    if (is_disputed && (may_vary || std::ranges::any_of(options.scales, [](float s) { return s != std::floor(s); })))
        refuse("in this mode, scales must be whole numbers and initializers");
    if (options.mode == ResizeMode::linear && !is_real(x.info.type))
        refuse("ONNX does not say how to round interpolated integers");
    drop_unchanged<float>(options.axes, options.scales, [](std::int64_t /*axis*/) { return 1; });
    drop_unchanged<std::int64_t>(options.axes, options.sizes,
                                 [&](std::int64_t axis) { return x.info.shape[axis_index(axis, x.info.rank())]; });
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
