#include "helpers/expression/expression.hpp"

#include "helpers/tensor/layout.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace cleat::detail {

namespace {

using Value = Expression::Value;

/// A binary operation that is the only one to read the input, and reads it once.
struct FirstStep {
    Value node, other;
    BinaryKind kind;
    bool input_is_first;
};

std::optional<FirstStep> first_step(const Expression& expression) {
    std::optional<FirstStep> found;
    for (Value value = 0; value < expression.nodes.size(); ++value) {
        const Expression::Node& node = expression.nodes[value];
        for (std::size_t i = 0; i < node.arguments.size(); ++i) {
            if (expression.nodes[node.arguments[i]].as<Expression::Input>() == nullptr)
                continue;
            if (found || node.as<BinaryKind>() == nullptr)
                return std::nullopt;
            found = {value, node.arguments[1 - i], *node.as<BinaryKind>(), i == 0};
        }
    }
    return found;
}

/// The input takes the place of that step.
void drop(Expression& expression, const FirstStep& step) {
    Expression rest;
    if (expression.result != step.node)
        rest.append(expression,
                    [&](Value value) { return value == step.node ? std::optional{rest.input()} : std::nullopt; });
    expression = std::move(rest);
}

} // namespace

bool Expression::fits(Limits limits) const {
    // A longer one would gain little, and its cost to merge and to compile grows faster than its length.
    constexpr std::size_t most_nodes = 96;
    std::size_t words = 0;
    for (const Node& node : nodes)
        if (node.as<Constant>() != nullptr)
            words += node.is_integer ? 2 : 1;
        else if (node.as<Activation>() != nullptr || node.as<Rescale>() != nullptr)
            words += 2;
    return nodes.size() <= most_nodes && operands.size() <= limits.operands && words <= limits.constant_words;
}

std::optional<float> Expression::number(Value value) const {
    const Constant* constant = nodes[value].as<Constant>();
    if (constant == nullptr || nodes[value].is_integer)
        return std::nullopt;
    return std::bit_cast<float>(static_cast<std::uint32_t>(constant->bits));
}

const View* Expression::operand_of(std::optional<Value> value) const {
    const Load* loaded = value ? nodes[*value].as<Load>() : nullptr;
    return loaded != nullptr ? &operands[loaded->operand] : nullptr;
}

Value Expression::add(Node node) {
    nodes.reserve(4);
    result = std::ranges::find(nodes, node) - nodes.begin();
    if (result == nodes.size())
        nodes.push_back(std::move(node));
    return result;
}

Value Expression::load(const View& operand) {
    const auto is_same = [&](const View& other) { return same_elements(other, operand); };
    const std::size_t index = std::ranges::find_if(operands, is_same) - operands.begin();
    if (index == operands.size()) {
        operands.reserve(2);
        operands.emplace_back(operand).info.quantization = {};
    }
    return add({Load{index}, !is_float(operand.info.type)});
}

Value Expression::load_real(const View& operand) {
    const Value stored = load(operand);
    const Quantization& quantization = operand.info.quantization;
    if (is_float(operand.info.type))
        return stored;
    return add({Rescale{quantization.scale(), quantization.zero_point()}, false, {stored}});
}

Value Expression::constant(long double value, bool is_integer) {
    if (is_integer)
        return add({Constant{static_cast<std::int64_t>(value)}, true});
    return add({Constant{std::bit_cast<std::uint32_t>(static_cast<float>(value))}});
}

Value Expression::unary(const Activation& function, Value x) {
    return function.kind == UnaryKind::identity ? result = x : add({function, false, {x}});
}

Value Expression::cast(Value x, DataType type, bool saturate) {
    if (is_float(type))
        return nodes[x].is_integer ? add({Cast{DataType::f32}, false, {x}}) : result = x;
    return nodes[x].is_integer && type == DataType::s64 ? result = x : add({Cast{type, saturate}, true, {x}});
}

Value Expression::quantize(Value real, const TensorInfo& info) {
    if (is_float(info.type))
        return result = real;
    return cast(add({Rescale{info.quantization.scale(), info.quantization.zero_point()}, false, {real}}), info.type);
}

Value Expression::append(const Expression& other, const Substitution& substitute) {
    nodes.reserve(other.nodes.size());
    std::vector<std::optional<Value>> copies(other.nodes.size());
    const auto copy = [&](const auto& self, Value theirs) -> Value {
        std::optional<Value>& ours = copies[theirs];
        if (!ours && substitute)
            ours = substitute(theirs);
        if (ours)
            return *ours;
        Node node = other.nodes[theirs];
        if (const Load* loaded = node.as<Load>())
            return ours.emplace(load(other.operands[loaded->operand]));
        for (Value& argument : node.arguments)
            argument = self(self, argument);
        return ours.emplace(add(std::move(node)));
    };
    return result = copy(copy, other.result);
}

Expression chain(Expression first, Expression second) {
    if (!first || !second)
        return std::move(first ? first : second);
    first.append(second, [&, input = first.result](Value value) {
        return second.nodes[value].as<Expression::Input>() != nullptr ? std::optional{input} : std::nullopt;
    });
    return first;
}

Expression expression_of(const Activation& function) {
    Expression expression;
    if (function.kind != UnaryKind::identity)
        expression.unary(function, expression.input());
    return expression;
}

View take_addend(Expression& expression, const std::function<bool(const TensorInfo&)>& acceptable) {
    const std::optional<FirstStep> step = first_step(expression);
    const auto* load = step ? expression.nodes[step->other].as<Expression::Load>() : nullptr;
    if (!step || load == nullptr || step->kind != BinaryKind::add ||
        !acceptable(expression.operands[load->operand].info))
        return {};
    View addend = expression.operands[load->operand];
    drop(expression, *step);
    return addend;
}

float take_factor(Expression& expression) {
    const std::optional<FirstStep> step = first_step(expression);
    if (!step || !(step->kind == BinaryKind::mul || (step->kind == BinaryKind::div && step->input_is_first)))
        return 1;
    // Well within range, so that it may be multiplied by others.
    const float number = expression.number(step->other).value_or(0);
    if (!(number > 0x1p-20F && number < 0x1p20F))
        return 1;
    drop(expression, *step);
    return step->kind == BinaryKind::mul ? number : 1 / number;
}

} // namespace cleat::detail
