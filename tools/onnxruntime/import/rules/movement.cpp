// Nodes that move elements into a new tensor.
#include "onnxruntime/import/rules/steps.hpp"

#include <cleat/tensor/binary.hpp>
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

/// The gather as a view, if its indices are known and lie a fixed step apart along each of their axes.
std::optional<Value> as_view(Value x, std::size_t axis, const Dims& indices, const Dims& shape) {
    if (indices.empty() || std::ranges::max(indices) >= x.info.shape[axis] || std::ranges::min(indices) < 0)
        return std::nullopt;
    Dims steps(shape.size());
    for (std::size_t own = 0; own < shape.size(); ++own)
        steps[own] = shape[own] > 1 ? indices[product(shape, own + 1, shape.size())] - indices[0] : 0;
    Value pattern{0, indices[0], {shape, DataType::s64}};
    pattern.info.strides = steps;
    if (std::ranges::any_of(steps, [](std::int64_t step) { return step < 0; }) || places_of(pattern) != indices)
        return std::nullopt;

    const std::int64_t stride = x.info.strides[axis];
    for (std::int64_t& step : steps)
        step *= stride;
    x = squeezed(sliced(x, axis, indices[0], 1), axis);
    x.info.shape.insert(x.info.shape.begin() + axis, shape.begin(), shape.end());
    x.info.strides.insert(x.info.strides.begin() + axis, steps.begin(), steps.end());
    return x;
}

void gather(Lowering& node) {
    const Value x = node.input(0), indices = node.input(1);
    const std::size_t axis = axis_index(node.integer("axis", 0), x.info.rank());
    Dims known = node.known_integers(indices);
    for (std::int64_t& index : known)
        index += index < 0 ? x.info.shape[axis] : 0;
    const std::optional<Value> view = as_view(x, axis, known, indices.info.shape);
    node.output(view ? *view : gathered(node, x, axis, indices));
}

/// A gather of rows. Each coordinate looks its share of the row's number up in a table, which also checks it.
void gather_nd(Lowering& node) {
    const Value x = node.input(0), indices = node.input(1);
    const Dims& shape = x.info.shape;
    const std::size_t last = axis_index(-1, indices.info.rank());
    const std::size_t batch_axes = axis_index(node.integer("batch_dims", 0), indices.info.rank());
    const std::size_t end = axis_index(indices.info.shape[last] - 1 + batch_axes, shape.size()) + 1;
    const auto multiples = [&](const Dims& table, std::int64_t step) {
        Dims values = counting(product(table, 0, table.size()));
        for (std::int64_t& value : values)
            value *= step;
        return node.literal({table, DataType::s64}, std::as_bytes(std::span{values}));
    };

    Dims rows_shape{product(shape, 0, end)};
    rows_shape.insert(rows_shape.end(), shape.begin() + end, shape.end());
    const Value rows = node.reshape(x, rows_shape);

    const Dims places{indices.info.shape.begin(), indices.info.shape.end() - 1};
    const Dims known = batch_axes == 0 ? node.known_integers(indices) : Dims{};
    Dims numbers(known.size() / end);
    bool are_inside = true;
    for (std::size_t i = 0; i < known.size(); ++i)
        if (are_inside &= known[i] >= 0 && known[i] < shape[i % end]; are_inside)
            numbers[i / end] = numbers[i / end] * shape[i % end] + known[i];
    if (const std::optional<Value> view = are_inside ? as_view(rows, 0, numbers, places) : std::nullopt)
        return node.output(*view);

    Dims batches{places.begin(), places.begin() + batch_axes};
    batches.resize(last, 1);
    Value row = multiples(batches, product(shape, batch_axes, end));
    for (std::size_t axis = batch_axes; axis < end; ++axis) {
        const Value coordinate = squeezed(sliced(indices, last, axis - batch_axes, 1), last);
        const Value share = gathered(node, multiples({shape[axis]}, product(shape, axis + 1, end)), 0, coordinate);
        row = node.call<Binary>({{Slot::a, row}, {Slot::b, share}});
    }
    node.output(node.call<Gather>({{Slot::src, rows}, {Slot::indices, row}}));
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
    return {{"Concat", concat}, {"Gather", gather}, {"GatherND", gather_nd},
            {"Pad", pad},       {"Resize", resize}, {"Upsample", resize}};
}

} // namespace cleat::onnx
