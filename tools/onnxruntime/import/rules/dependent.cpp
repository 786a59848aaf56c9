// Nodes whose shapes depend on data. Each does what it can at once, and leaves to other nodes what needs that data.
#include "onnxruntime/import/rules/steps.hpp"

#include <cleat/index/non_max_suppression.hpp>
#include <cleat/index/nonzero.hpp>

#include <algorithm>

namespace cleat::onnx {
namespace {

constexpr const char* trim_type = "cleat.Trim";

/// The first `count` along `axis`.
void output_trimmed(Lowering& node, const Value& padded, std::int64_t axis, const Value& count) {
    node.leave_to({{.name = node.node().name,
                    .type = trim_type,
                    .inputs = {node.publish("padded", padded), node.publish("count", count)},
                    .outputs = node.node().outputs,
                    .attributes = {{"axis", axis}}}});
}

void trim(Lowering& node) {
    const Value padded = node.input(0);
    const std::size_t axis = axis_index(node.integer("axis", 0), padded.info.rank());
    node.output(sliced(padded, axis, 0, std::min(node.whole_number(1, 1), padded.info.shape[axis])));
}

std::vector<Value> find_nonzero(Lowering& node, const Value& x) {
    return node.call(Nonzero::declaration(), {{Slot::src, x}}, NonzeroOptions{}, {Slot::dst, Nonzero::count});
}

/// To ONNX Runtime, a scalar has one coordinate.
void nonzero(Lowering& node) {
    const Value x = node.input(0);
    const std::vector<Value> found = find_nonzero(node, x.info.rank() == 0 ? unsqueezed(x, 0) : x);
    output_trimmed(node, found[0], 1, found[1]);
}

void compress(Lowering& node) {
    const std::optional<std::int64_t> given = node.attribute<std::int64_t>("axis");
    const Value x = given ? node.input(0) : node.reshape(node.input(0), {node.input(0).info.elements()});
    const std::size_t axis = axis_index(given.value_or(0), x.info.rank());
    const Value condition = node.input(1, {-1});
    const std::vector<Value> found =
        find_nonzero(node, sliced(condition, 0, 0, std::min(condition.info.shape[0], x.info.shape[axis])));
    const Value kept = node.call<Gather>({{Slot::src, x}, {Slot::indices, squeezed(found[0], 0)}}, {given.value_or(0)});
    output_trimmed(node, kept, given.value_or(0), found[1]);
}

void non_max_suppression(Lowering& node) {
    using Op = NonMaxSuppression;
    const Value boxes = node.input(0, {-1, -1, 4}),
                scores = node.input(1, {boxes.info.shape[0], -1, boxes.info.shape[1]});
    const auto threshold = [&](std::size_t input) {
        node.require_given(input);
        return node.has_input(input) ? std::optional{static_cast<float>(node.number(input, 0))} : std::nullopt;
    };
    const NonMaxSuppressionOptions options{
        .max_output_boxes_per_class = node.has_input(2) ? std::max<std::int64_t>(node.whole_number(2, 1), 0) : 0,
        .iou_threshold = threshold(3).value_or(0),
        .score_threshold = threshold(4),
        .center_point_box = node.flag("center_point_box"),
    };
    const std::vector<Value> kept =
        node.call(Op::declaration(), {{Op::boxes, boxes}, {Op::scores, scores}}, options, {Slot::dst, Op::count});
    output_trimmed(node, kept[0], 0, kept[1]);
}

void choose_branch(Lowering& node) {
    const std::vector<std::vector<Node>>& branches = node.node().branches;
    if (branches.empty())
        refuse("its branches have weights, so each is a graph of its own");
    node.ignore({"then_branch", "else_branch"});
    const bool holds = node.whole_number(0, 1) != 0;
    if (node.is_dry_run()) // A run may take either.
        node.leave_to(branches[holds ? 1 : 0]);
    node.leave_to(branches[holds ? 0 : 1]);
}

} // namespace

Rules dependent_rules() {
    return {{"Compress", compress},
            {"If", choose_branch},
            {"NonMaxSuppression", non_max_suppression},
            {"NonZero", nonzero},
            {trim_type, trim}};
}

} // namespace cleat::onnx
