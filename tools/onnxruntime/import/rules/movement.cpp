// Nodes that move elements into a new tensor.
#include "onnxruntime/import/rules/steps.hpp"

#include <cleat/tensor/concatenate.hpp>
#include <cleat/tensor/pad.hpp>

namespace cleat::onnx {
namespace {

void concat(Lowering& node) {
    std::vector<Value> parts;
    for (std::size_t i = 0; i < node.input_count(); ++i)
        parts.push_back(node.input(i));
    node.output(concatenate(node, parts));
}

long double pad_value(Lowering& node) {
    node.require_given(2);
    return node.has_input(2) && node.input(2).info.elements() > 0 ? node.number(2, 0) : node.real("value", 0);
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

void trilu(Lowering& node) {
    const Value x = node.input(0);
    const Dims& shape = x.info.shape;
    const Value diagonal = diagonals(node, shape[axis_index(-2, shape.size())], shape.back());
    const Value k = node.has_input(1) ? node.reshape(node.input(1), {}) : node.scalar(DataType::s64, 0);
    const CompareKind side = node.flag("upper", true) ? CompareKind::greater_equal : CompareKind::less_equal;
    node.output(select(node, compare(node, side, diagonal, k), x, node.scalar(x.info.type, 0)));
}

void one_hot(Lowering& node) {
    const Value given = cast(node, node.input(0), DataType::s64), values = node.input(2, {2});
    const std::int64_t depth = node.whole_number(1, 1);
    const std::size_t rank = given.info.rank() + 1, axis = axis_index(node.integer("axis", -1), rank);
    const Value is_negative = compare(node, CompareKind::less, given, node.scalar(DataType::s64, 0));
    const Value indices =
        select(node, is_negative, combine(node, BinaryKind::add, given, node.scalar(DataType::s64, depth)), given);
    const Value is_hot =
        compare(node, CompareKind::equal, unsqueezed(indices, axis), coordinates(node, depth, axis, rank));
    node.output(select(node, is_hot, sliced(values, 0, 1, 1), sliced(values, 0, 0, 1)));
}

} // namespace

Value concatenate(Lowering& node, const std::vector<Value>& parts) {
    Arguments inputs;
    for (const Value& part : parts)
        inputs.push_back({Slot::src[inputs.size()], part});
    return node.call<Concatenate>(inputs, {node.integer("axis", 1)});
}

Rules movement_rules() { return {{"Concat", concat}, {"OneHot", one_hot}, {"Pad", pad}, {"Trilu", trilu}}; }

} // namespace cleat::onnx
