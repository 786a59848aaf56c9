// Reductions and softmax.
#include "onnxruntime/import/rules/steps.hpp"

#include <cleat/nn/softmax.hpp>
#include <cleat/tensor/binary.hpp>
#include <cleat/tensor/reduce.hpp>
#include <cleat/tensor/unary.hpp>

#include <limits>

namespace cleat::onnx {
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();

/// The axes of a Reduce node. Each step keeps them, and `finish` drops them if the node says so.
class Reduction {
public:
    explicit Reduction(Lowering& node) : node_{node}, x_{node.input(0)}, axes_{node.list("axes", 1, in_order)} {
        keeps_ = node.flag("keepdims", true);
        // To reduce over no axes is to reduce over a new one.
        if (const bool is_noop = node.flag("noop_with_empty_axes"); axes_.empty() && (is_noop || x_.info.rank() == 0)) {
            x_ = unsqueezed(x_, 0);
            axes_ = {0};
            keeps_ = false;
        }
    }

    [[nodiscard]] const Value& x() const { return x_; }

    Value reduce(ReduceKind kind, const Value& values) {
        const DataType type = values.info.type;
        const bool is_extreme = kind == ReduceKind::min || kind == ReduceKind::max;
        if (is_byte(type) && !is_extreme)
            refuse("of {}, cleat gives only the extremes as ONNX does", to_string(type));
        if (values.info.elements() > 0 || !(is_extreme || kind == ReduceKind::mean))
            return node_.call<Reduce>({{Slot::src, values}}, {kind, axes_});
        // An integer type takes an infinity as the end of its range.
        const float greatest = node_.gives_bools() ? 1 : infinity;
        const float of_none = kind == ReduceKind::min ? greatest : kind == ReduceKind::max ? -infinity : 0;
        return broadcast(node_.scalar(type, of_none), Reduce::infer(values.info, {.axes = axes_}).shape);
    }

    void finish(const Value& result) {
        const TensorInfo sums = Reduce::infer({x_.info.shape, DataType::f32}, {.axes = axes_, .keepdims = keeps_});
        node_.output(node_.reshape(result, sums.shape));
    }

private:
    Lowering& node_;
    Value x_;
    Dims axes_;
    bool keeps_ = true;
};

/// `after(kind(before(x)))`
auto reduction(ReduceKind kind, std::optional<UnaryKind> before = {}, std::optional<UnaryKind> after = {}) {
    return [=](Lowering& node) {
        Reduction axes{node};
        const Value& x = axes.x();
        const Value reduced = axes.reduce(kind, before ? apply(node, x, {*before}) : x);
        axes.finish(after ? apply(node, reduced, {*after}) : reduced);
    };
}

void log_sum_exp(Lowering& node) {
    Reduction axes{node};
    // Less its largest element, a line cannot overflow. An infinite one would give NaN.
    const Value& x = axes.x();
    const Value shift = apply(node, axes.reduce(ReduceKind::max, x), {UnaryKind::clip});
    const Value terms = apply(node, combine(node, BinaryKind::sub, x, shift), {UnaryKind::exp});
    const Value logarithm = apply(node, axes.reduce(ReduceKind::sum, terms), {UnaryKind::log});
    axes.finish(combine(node, BinaryKind::add, logarithm, shift));
}

auto position_of(ReduceKind kind) {
    return [=](Lowering& node) {
        node.output(node.call<Reduce>(
            {{Slot::src, node.input(0)}},
            {kind, {node.integer("axis", 0)}, node.flag("keepdims", true), node.flag("select_last_index")}));
    };
}

void hardmax(Lowering& node) {
    const Dims shape = node.input(0).info.shape;
    const std::size_t axis = axis_index(node.integer("axis", node.version() < 13 ? 1 : -1), shape.size());
    const std::size_t end = node.version() < 13 ? shape.size() : axis + 1;
    const Value lines = node.reshape(
        node.input(0), {product(shape, 0, axis), product(shape, axis, end), product(shape, end, shape.size())});
    if (lines.info.elements() == 0)
        return node.output(node.input(0));
    const Value winners = node.call<Reduce>({{Slot::src, lines}}, {ReduceKind::argmax, {1}});
    const Value is_winner = compare(node, CompareKind::equal, winners, coordinates(node, lines.info.shape[1], 1, 3));
    node.output(node.reshape(cast(node, is_winner, lines.info.type), shape));
}

} // namespace

/// Before opset 13, a line is all the axes from `axis` on.
Value softmax(Lowering& node, const Value& x, std::int64_t opset, bool log) {
    const Dims& shape = x.info.shape;
    const std::int64_t given = node.integer("axis", opset < 13 ? 1 : -1);
    const std::size_t axis = axis_index(given, shape.size());
    if (opset >= 13 || axis + 1 == shape.size())
        return node.call<Softmax>({{Slot::src, x}}, {.axis = given, .log = log});
    const Value lines = node.reshape(x, {product(shape, 0, axis), product(shape, axis, shape.size())});
    return node.reshape(node.call<Softmax>({{Slot::src, lines}}, {.log = log}), shape);
}

Rules reduction_rules() {
    using enum ReduceKind;
    return {
        {"ArgMax", position_of(argmax)},
        {"ArgMin", position_of(argmin)},
        {"Hardmax", hardmax},
        {"LogSoftmax", [](Lowering& node) { node.output(softmax(node, node.input(0), node.version(), true)); }},
        {"ReduceL1", reduction(sum, UnaryKind::abs)},
        {"ReduceL2", reduction(l2)},
        {"ReduceLogSum", reduction(sum, {}, UnaryKind::log)},
        {"ReduceLogSumExp", log_sum_exp},
        {"ReduceMax", reduction(max)},
        {"ReduceMean", reduction(mean)},
        {"ReduceMin", reduction(min)},
        {"ReduceProd", reduction(prod)},
        {"ReduceSum", reduction(sum)},
        {"ReduceSumSquare", reduction(sum_square)},
        {"Softmax", [](Lowering& node) { node.output(softmax(node, node.input(0), node.version(), false)); }},
    };
}

} // namespace cleat::onnx
