// Gathers, scatters and scans.
#include "onnxruntime/import/rules/steps.hpp"

#include <cleat/index/cumsum.hpp>
#include <cleat/index/gather_elements.hpp>
#include <cleat/index/gather_nd.hpp>
#include <cleat/index/scatter.hpp>
#include <cleat/index/scatter_nd.hpp>
#include <cleat/index/top_k.hpp>

#include <algorithm>

namespace cleat::onnx {
namespace {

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

/// Those that the last axis of `indices` picks from, after `first`.
Dims indexed_sizes(const Value& x, const Value& indices, std::size_t first) {
    const std::int64_t count = indices.info.shape[axis_index(-1, indices.info.rank())];
    if (count < 1 || first + count > x.info.rank())
        refuse("indices must have from 1 to {} coordinates, got {}", x.info.rank() - first, count);
    return {x.info.shape.begin() + first, x.info.shape.begin() + first + count};
}

Argument coordinates_within(const Lowering& node, const Value& indices, const Dims& sizes) {
    const Dims known = node.known_integers(indices);
    const auto is_inside = [&](std::size_t i) {
        return known[i] >= -sizes[i % sizes.size()] && known[i] < sizes[i % sizes.size()];
    };
    return !known.empty() && std::ranges::all_of(counting(known.size()), is_inside)
               ? Argument{Slot::indices, indices}
               : indices_below(node, indices, std::ranges::min(sizes));
}

std::optional<Value> rows_as_view(const Value& x, const Dims& sizes, const Dims& coordinates, const Dims& shape) {
    Dims rows_shape{product(sizes, 0, sizes.size())}, numbers(coordinates.size() / sizes.size());
    rows_shape.insert(rows_shape.end(), x.info.shape.begin() + sizes.size(), x.info.shape.end());
    for (std::size_t i = 0; i < coordinates.size(); ++i) {
        const std::int64_t size = sizes[i % sizes.size()];
        if (coordinates[i] < 0 || coordinates[i] >= size)
            return std::nullopt;
        numbers[i / sizes.size()] = numbers[i / sizes.size()] * size + coordinates[i];
    }
    const std::optional<Value> rows = reshaped(x, rows_shape);
    return rows ? as_view(*rows, 0, numbers, shape) : std::nullopt;
}

void gather_nd(Lowering& node) {
    const Value x = node.input(0), indices = node.input(1);
    const std::int64_t batch_dims = node.integer("batch_dims", 0);
    const Dims sizes = indexed_sizes(x, indices, axis_index(batch_dims, x.info.rank()));
    const Dims known = batch_dims == 0 ? node.known_integers(indices) : Dims{};
    const std::optional<Value> view =
        rows_as_view(x, sizes, known, {indices.info.shape.begin(), indices.info.shape.end() - 1});
    node.output(view ? *view
                     : node.call<GatherNd>({{Slot::src, x}, coordinates_within(node, indices, sizes)}, {batch_dims}));
}

Value gathered_elements(Lowering& node, const Value& x, std::int64_t axis, const Value& indices) {
    const std::int64_t size = x.info.shape[axis_index(axis, x.info.rank())];
    return node.call<GatherElements>({{Slot::src, x}, indices_below(node, indices, size)}, {axis});
}

void gather_elements(Lowering& node) {
    node.output(gathered_elements(node, node.input(0), node.integer("axis", 0), node.input(1)));
}

void reverse_sequence(Lowering& node) {
    using enum BinaryKind;
    const Value x = node.input(0);
    const std::size_t rank = x.info.rank(), time = axis_index(node.integer("time_axis", 0), rank);
    const Value lengths = along(node, node.input(1), axis_index(node.integer("batch_axis", 1), rank), rank);
    const Value steps = coordinates(node, x.info.shape[time], time, rank);
    const Value mirrored = combine(node, sub, combine(node, sub, lengths, node.scalar(DataType::s64, 1)), steps);
    const Value sources = select(node, compare(node, CompareKind::less, steps, lengths), mirrored, steps);
    node.output(gathered_elements(node, x, static_cast<std::int64_t>(time), broadcast(sources, x.info.shape)));
}

ScatterReduction reduction_of(Lowering& node) {
    using enum ScatterReduction;
    const auto reduction = choice<ScatterReduction>(
        node.word("reduction", "none"), {{"none", none}, {"add", add}, {"mul", mul}, {"max", max}, {"min", min}});
    return reduction == add && node.gives_bools() ? max : reduction;
}

Value scattered(Lowering& node, const Value& x, const Value& indices, const Value& updates,
                const ScatterOptions& options) {
    const std::int64_t size = x.info.shape[axis_index(options.axis, x.info.rank())];
    return node.call<Scatter>({{Slot::src, x}, indices_below(node, indices, size), {Scatter::updates, updates}},
                              options);
}

void scatter_elements(Lowering& node) {
    node.output(
        scattered(node, node.input(0), node.input(1), node.input(2), {node.integer("axis", 0), reduction_of(node)}));
}

void scatter_nd(Lowering& node) {
    const Value x = node.input(0), indices = node.input(1);
    const Argument checked = coordinates_within(node, indices, indexed_sizes(x, indices, 0));
    const std::size_t count = indices.info.shape.back();
    Dims shape{indices.info.shape.begin(), indices.info.shape.end() - 1};
    shape.insert(shape.end(), x.info.shape.begin() + count, x.info.shape.end());
    node.output(node.call<ScatterNd>({{Slot::src, x}, checked, {ScatterNd::updates, node.input(2, shape)}},
                                     {reduction_of(node)}));
}

void tensor_scatter(Lowering& node) {
    const Value cache = node.input(0), update = node.input(1);
    const std::int64_t given = node.integer("axis", -2);
    const std::size_t rank = update.info.rank(), axis = axis_index(given, rank);
    Value places = coordinates(node, update.info.shape[axis], axis, rank);
    if (node.has_input(2))
        places = combine(node, BinaryKind::add, places, along(node, node.input(2), 0, rank));
    if (choice<bool>(node.word("mode", "linear"), {{"linear", false}, {"circular", true}}))
        places = combine(node, BinaryKind::mod, places,
                         node.scalar(DataType::s64, cache.info.shape[axis_index(given, cache.info.rank())]));
    node.output(scattered(node, cache, broadcast(places, update.info.shape), update, {given}));
}

/// Runtimes differ over what the indices mean with an `output_shape`.
void max_unpool(Lowering& node) {
    node.take_inputs(2);
    const Value x = node.input(0);
    Dims shape = x.info.shape;
    const std::size_t axes = axis_index(-3, shape.size()) + 1;
    const Dims kernel = per_axis(node, "kernel_shape", axes, 1), strides = per_axis(node, "strides", axes, 1),
               pads = per_axis(node, "pads", 2 * axes, 0);
    for (std::size_t axis = 0; axis < axes; ++axis)
        shape[2 + axis] = (shape[2 + axis] - 1) * strides[axis] + kernel[axis] - pads[axis] - pads[axes + axis];
    const Value blank = broadcast(node.scalar(x.info.type, 0), {product(shape, 0, shape.size())});
    const Dims flat{x.info.elements()};
    node.output(
        node.reshape(scattered(node, blank, node.reshape(node.input(1), flat), node.reshape(x, flat), {}), shape));
}

void col2im(Lowering& node) {
    const Value x = node.input(0, {-1, -1, -1});
    const Dims block = node.integers(2, ones);
    const std::size_t axes = block.size();
    const Dims dilations = per_axis(node, "dilations", axes, 1), strides = per_axis(node, "strides", axes, 1),
               pads = per_axis(node, "pads", 2 * axes, 0);
    const Dims image = node.integers(1, ones);
    const auto is_size = [](std::int64_t size) { return size > 0 && size <= max_elements; };
    if (image.size() != axes || !std::ranges::all_of(image, is_size) || !std::ranges::all_of(block, is_size))
        refuse("it cannot have blocks of {} in an image of {}", to_string(block), to_string(image));
    const std::int64_t taps = product(block, 0, axes);
    Dims padded{x.info.shape[0], x.info.shape[1] / taps};
    for (std::size_t axis = 0; axis < axes; ++axis)
        padded.push_back(pads[axis] + image[axis] + pads[axes + axis]);

    // Where each tap of each block lies in a padded image.
    const Dims steps = TensorInfo{padded, x.info.type}.strides;
    Value places = node.scalar(DataType::s64, 0);
    const auto walk = [&](std::size_t axis, std::int64_t count, std::int64_t step) {
        const Value offsets =
            combine(node, BinaryKind::mul, coordinates(node, count, axis, 2 * axes), node.scalar(DataType::s64, step));
        places = combine(node, BinaryKind::add, places, offsets);
    };
    for (std::size_t axis = 0; axis < axes; ++axis) {
        walk(axis, block[axis], dilations[axis] * steps[2 + axis]);
        walk(axes + axis, (padded[2 + axis] - (block[axis] - 1) * dilations[axis] - 1) / strides[axis] + 1,
             strides[axis] * steps[2 + axis]);
    }
    // A dry run has only guessed the sizes.
    const Dims lines{padded[0], padded[1], places.info.elements()};
    const Value updates = node.is_dry_run() ? broadcast(node.scalar(x.info.type, 0), lines) : node.reshape(x, lines);
    const Value blank = broadcast(node.scalar(x.info.type, 0), {padded[0], padded[1], steps[1]});
    const Value sums =
        scattered(node, blank, broadcast(node.reshape(places, {lines[2]}), lines), updates, {2, ScatterReduction::add});
    Value result = node.reshape(sums, padded);
    for (std::size_t axis = 0; axis < axes; ++axis)
        result = sliced(result, 2 + axis, pads[axis], image[axis]);
    node.output(result);
}

void cumsum(Lowering& node) {
    node.output(node.call<Cumsum>({{Slot::src, node.input(0)}},
                                  {node.whole_number(1, 0), node.flag("exclusive"), node.flag("reverse")}));
}

void top_k(Lowering& node) {
    node.ignore({"sorted"});
    const TopKOptions options{node.has_input(1) ? node.whole_number(1, 1) : node.integer("k", 1),
                              node.integer("axis", -1), node.flag("largest", true)};
    const std::vector<Value> results =
        node.call(TopK::declaration(), {{Slot::src, node.input(0)}}, options, {Slot::dst, Slot::indices});
    node.output(results[0]);
    node.output(results[1], 1);
}

} // namespace

Rules index_rules() {
    return {
        {"Col2Im", col2im},
        {"CumSum", cumsum},
        {"Gather", gather},
        {"GatherElements", gather_elements},
        {"GatherND", gather_nd},
        {"MaxUnpool", max_unpool},
        {"ReverseSequence", reverse_sequence},
        {"Scatter", scatter_elements},
        {"ScatterElements", scatter_elements},
        {"ScatterND", scatter_nd},
        {"TensorScatter", tensor_scatter},
        {"TopK", top_k},
    };
}

} // namespace cleat::onnx
