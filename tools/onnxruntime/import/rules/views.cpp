// Nodes that need no kernel, unless the layout is against them: they give other views, or tell of shapes.
#include "onnxruntime/import/rules/steps.hpp"

#include <cleat/tensor/reverse.hpp>

#include <algorithm>

namespace cleat::onnx {
namespace {

/// Sorted. Refuses one that is repeated.
std::set<std::size_t> axis_set(const Dims& axes, std::size_t rank) {
    std::set<std::size_t> set;
    for (const std::int64_t axis : axes)
        if (!set.insert(axis_index(axis, rank)).second)
            refuse("axis {} is listed twice", axis);
    return set;
}

/// Counts a negative position from the end, and keeps it from `lowest` to `highest`.
std::int64_t clamped(std::int64_t position, std::int64_t size, std::int64_t lowest, std::int64_t highest) {
    return std::min(std::max(position < 0 ? position + size : position, lowest), highest);
}

void reshape(Lowering& node) {
    const Value x = node.input(0);
    const bool allow_zero = node.flag("allowzero");
    Dims shape = node.integers(1, [](std::size_t axis) { return axis == 0 ? -1 : 1; });
    for (std::size_t axis = 0; axis < shape.size() && axis < x.info.rank() && !allow_zero; ++axis)
        if (shape[axis] == 0)
            shape[axis] = x.info.shape[axis];
    if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
        *open = 1;
        const std::int64_t rest = product(shape, 0, shape.size());
        *open = rest > 0 && x.info.elements() % rest == 0 ? x.info.elements() / rest : -1;
    }
    node.output(node.reshape(x, shape));
}

void flatten(Lowering& node) {
    const Value x = node.input(0);
    const Dims& shape = x.info.shape;
    const std::int64_t given = node.integer("axis", 1);
    const std::size_t axis = given == std::ssize(shape) ? shape.size() : axis_index(given, shape.size());
    node.output(node.reshape(x, {product(shape, 0, axis), product(shape, axis, shape.size())}));
}

void squeeze(Lowering& node) {
    Value x = node.input(0);
    Dims of_one = counting(x.info.rank());
    erase_if(of_one, [&](std::int64_t axis) { return x.info.shape[axis] != 1; });
    const Dims listed = node.list("axes", 1, [&](std::size_t i) { return i < of_one.size() ? of_one[i] : 0; });
    const std::set<std::size_t> axes = axis_set(listed.empty() ? of_one : listed, x.info.rank());
    for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
        if (x.info.shape[*axis] != 1)
            refuse("axis {} must have the size 1, got {}", *axis, x.info.shape[*axis]);
        x = squeezed(x, *axis);
    }
    node.output(x);
}

void unsqueeze(Lowering& node) {
    Value x = node.input(0);
    const Dims axes = node.list("axes", 1, in_order);
    for (const std::size_t axis : axis_set(axes, x.info.rank() + axes.size()))
        x = unsqueezed(x, axis);
    node.output(x);
}

void transpose(Lowering& node) {
    const Dims order = counting(node.input(0).info.rank());
    node.output(transposed(node.input(0), node.attribute<Dims>("perm").value_or(Dims{order.rbegin(), order.rend()})));
}

void slice(Lowering& node) {
    Value x = node.input(0);
    const Dims starts = node.list("starts", 1, zeros);
    const Dims ends = node.list("ends", 2, ones);
    Dims axes = node.list("axes", 3, in_order);
    axes = axes.empty() ? counting(starts.size()) : axes;
    const Dims steps = node.has_input(4) ? node.integers(4, ones) : Dims(starts.size(), 1);
    if (ends.size() != starts.size() || axis_set(axes, x.info.rank()).size() != starts.size() ||
        steps.size() != starts.size() || std::ranges::count(steps, 0) > 0)
        refuse("starts, ends, axes and steps must be equally long, and no step 0");

    Dims backwards;
    for (std::size_t i = 0; i < axes.size(); ++i) {
        const std::size_t axis = axis_index(axes[i], x.info.rank());
        const std::int64_t size = x.info.shape[axis];
        const std::int64_t step = std::abs(std::clamp(steps[i], -max_elements, max_elements));
        const std::int64_t back = steps[i] < 0 ? 1 : 0;
        const std::int64_t start = clamped(starts[i], size, 0, size - back);
        const std::int64_t end = clamped(ends[i], size, -back, size - back);
        const std::int64_t count = (std::max<std::int64_t>(back != 0 ? start - end : end - start, 0) + step - 1) / step;
        x = sliced(x, axis, start - back * (count - 1) * step, count, step);
        if (back != 0 && count > 1)
            backwards.push_back(axes[i]);
    }
    node.output(backwards.empty() ? x : node.call<Reverse>({{Slot::src, x}}, {backwards}));
}

void split(Lowering& node) {
    node.ignore({"num_outputs"});
    const Value x = node.input(0);
    const std::size_t axis = axis_index(node.integer("axis", 0), x.info.rank());
    const std::int64_t size = x.info.shape[axis];
    const auto parts = static_cast<std::int64_t>(node.output_count());
    const Guess even_share = [&, most = (size + parts - 1) / parts](std::size_t part) {
        return std::clamp<std::int64_t>(size - most * static_cast<std::int64_t>(part), 0, most);
    };
    const Dims sizes = node.list("split", 1, even_share);
    if (!sizes.empty() && std::ssize(sizes) != parts)
        refuse("split must list {} sizes, got {}", parts, to_string(sizes));
    std::int64_t first = 0;
    for (std::int64_t part = 0; part < parts; ++part) {
        const std::int64_t count = sizes.empty() ? even_share(part) : sizes[part];
        if (count < 0 || count > size - first || (part == parts - 1 && count < size - first))
            refuse("split must add up to {}, got {}", size, to_string(sizes));
        node.output(sliced(x, axis, first, count), part);
        first += count;
    }
}

void tile(Lowering& node) {
    Value x = node.input(0);
    Dims shape = x.info.shape;
    const Dims repeats = node.integers(1, ones);
    if (repeats.size() != shape.size() ||
        std::ranges::any_of(repeats, [](auto n) { return n < 0 || n > max_elements; }))
        refuse("repeats must be a count for each of {} axes, got {}", shape.size(), to_string(repeats));
    if (x.info.rank() == max_rank && !node.input(1).info.constant)
        refuse("to repeat an axis takes one more, past the limit of {}", max_rank);
    for (std::size_t axis = shape.size(); axis-- > 0;) {
        if (repeats[axis] == 1)
            continue;
        x = unsqueezed(x, axis);
        Dims repeated = x.info.shape;
        repeated[axis] = repeats[axis];
        shape[axis] *= repeats[axis];
        x = node.reshape(broadcast(x, repeated), shape);
    }
    node.output(x);
}

void shuffle_blocks(Lowering& node, bool to_space) {
    const Value x = node.input(0);
    const std::int64_t block = node.integer("blocksize", 0);
    if (x.info.rank() != 4 || block < 1 || block > 1 << 15)
        refuse("it needs four axes and a fitting blocksize, got {} and {}", to_string(x.info.shape), block);
    const bool depth_first = choice<bool>(node.word("mode", "DCR"), {{"DCR", true}, {"CRD", false}});
    const auto [n, c, h, w] = std::tie(x.info.shape[0], x.info.shape[1], x.info.shape[2], x.info.shape[3]);
    if (to_space) {
        const std::int64_t depth = c / (block * block);
        const Value blocks = depth_first
                                 ? transposed(node.reshape(x, {n, block, block, depth, h, w}), {0, 3, 4, 1, 5, 2})
                                 : transposed(node.reshape(x, {n, depth, block, block, h, w}), {0, 1, 4, 2, 5, 3});
        return node.output(node.reshape(blocks, {n, depth, h * block, w * block}));
    }
    const Value blocks = transposed(node.reshape(x, {n, c, h / block, block, w / block, block}),
                                    depth_first ? Dims{0, 3, 5, 1, 2, 4} : Dims{0, 1, 3, 5, 2, 4});
    node.output(node.reshape(blocks, {n, c * block * block, h / block, w / block}));
}

void dropout(Lowering& node) {
    node.ignore({"ratio", "seed"});
    if (node.has_input(2) && node.constant(2) != 0)
        refuse("cleat does not train");
    node.output(node.input(0));
    node.output(broadcast(node.scalar(DataType::u8, 1), node.input(0).info.shape), 1);
}

void shape(Lowering& node) {
    const Dims sizes = node.input(0).info.shape;
    const std::int64_t rank = std::ssize(sizes);
    const std::int64_t start = clamped(node.integer("start", 0), rank, 0, rank);
    const std::int64_t end = clamped(node.integer("end", rank), rank, start, rank);
    node.output(node.literal({end - start}, Dims{sizes.begin() + start, sizes.begin() + end}));
}

} // namespace

Rules view_rules() {
    return {
        {"DepthToSpace", [](Lowering& node) { shuffle_blocks(node, true); }},
        {"Dropout", dropout},
        {"Expand", [](Lowering& node) { node.output(broadcast(node.input(0), node.integers(1, ones))); }},
        {"Flatten", flatten},
        {"Identity", [](Lowering& node) { node.output(node.input(0)); }},
        {"Reshape", reshape},
        {"Shape", shape},
        {"Size", [](Lowering& node) { node.output(node.scalar(DataType::s64, node.input(0).info.elements())); }},
        {"Slice", slice},
        {"SpaceToDepth", [](Lowering& node) { shuffle_blocks(node, false); }},
        {"Split", split},
        {"Squeeze", squeeze},
        {"Tile", tile},
        {"Transpose", transpose},
        {"Unsqueeze", unsqueeze},
    };
}

} // namespace cleat::onnx
