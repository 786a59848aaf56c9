#include "helpers/expression/expression.hpp"
#include "helpers/tensor/floats.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace cleat::detail {

namespace {

using MaybeValue = std::optional<Expression::Value>;

/// Of the operations that models use to compute a scale.
std::optional<float> evaluate(const Expression& e, const Expression::Node& node) {
    if (node.is_integer || node.arguments.size() == 0)
        return std::nullopt;
    const auto* integer = e.nodes[node.arguments[0]].as<Expression::Constant>();
    const std::optional<float> a = e.number(node.arguments[0]), b = e.number(node.arguments[node.arguments.size() - 1]);
    if (const auto* cast = node.as<Expression::Cast>(); cast != nullptr && integer != nullptr)
        return a ? rounded_to(cast->type, *a) : static_cast<float>(integer->bits);
    if (!a || !b)
        return std::nullopt;
    const auto is = [&](const Expression::Operation& operation) { return node.operation == operation; };
    if (is(BinaryKind::add) || is(BinaryKind::sub))
        return is(BinaryKind::add) ? *a + *b : *a - *b;
    if (is(BinaryKind::mul) || is(BinaryKind::div))
        return is(BinaryKind::mul) ? *a * *b : *a / *b;
    if (is(BinaryKind::pow))
        return std::pow(*a, *b);
    if (is(Activation{UnaryKind::sqrt}) || is(Activation{UnaryKind::reciprocal}))
        return is(Activation{UnaryKind::sqrt}) ? std::sqrt(*a) : 1 / *a;
    return std::nullopt;
}

/// As nearly as one of the floating-point types allows.
bool is_about(const Expression& e, Expression::Value value, double wanted) {
    const std::optional<float> number = e.number(value);
    return number && std::ranges::any_of(std::array{DataType::f32, DataType::f16, DataType::bf16}, [&](DataType type) {
               return std::abs(*number - rounded_to(type, wanted)) <= 1e-6 * wanted;
           });
}

/// `x`, if the value is `x kind number`, or for a kind that commutes the other way round.
MaybeValue other_than(const Expression& e, MaybeValue value, BinaryKind kind, double number) {
    const MaybeValue a = e.argument_of(value, kind, 0), b = e.argument_of(value, kind, 1);
    if (a && b && is_about(e, *b, number))
        return a;
    return a && (kind == BinaryKind::add || kind == BinaryKind::mul) && is_about(e, *a, number) ? b : std::nullopt;
}

/// `x`, if the value is `1 + erf(x / sqrt(2))`.
MaybeValue gated_by_erf(const Expression& e, Expression::Value gate) {
    const MaybeValue scaled = e.argument_of(other_than(e, gate, BinaryKind::add, 1), Activation{UnaryKind::erf});
    const MaybeValue x = other_than(e, scaled, BinaryKind::div, std::numbers::sqrt2);
    return x ? x : other_than(e, scaled, BinaryKind::mul, 1 / std::numbers::sqrt2);
}

/// The one factor of a product whose other is `factor`.
MaybeValue cofactor(const Expression& e, MaybeValue product, Expression::Value factor) {
    const MaybeValue a = e.argument_of(product, BinaryKind::mul, 0), b = e.argument_of(product, BinaryKind::mul, 1);
    return a == factor ? b : b == factor ? a : std::nullopt;
}

/// `x`, if the value is `1 + tanh(sqrt(2 / pi) (x + 0.044715 x^3))`.
MaybeValue gated_by_tanh(const Expression& e, Expression::Value gate) {
    const MaybeValue scaled = e.argument_of(other_than(e, gate, BinaryKind::add, 1), Activation{UnaryKind::tanh});
    const MaybeValue sum = other_than(e, scaled, BinaryKind::mul, std::numbers::sqrt2 * std::numbers::inv_sqrtpi);
    for (std::size_t side = 0; side < 2; ++side) {
        const MaybeValue x = e.argument_of(sum, BinaryKind::add, side);
        const MaybeValue cube = other_than(e, e.argument_of(sum, BinaryKind::add, 1 - side), BinaryKind::mul, 0.044715);
        if (x && cofactor(e, cofactor(e, cube, *x), *x) == x)
            return x;
    }
    return std::nullopt;
}

/// `x`, if the node is the product of `x`, its gate and a half, in any order.
MaybeValue gelu_input(const Expression& e, const Expression::Node& node,
                      MaybeValue (*gated_by)(const Expression&, Expression::Value)) {
    for (std::size_t side = 0; side < 2 && node.operation == Expression::Operation{BinaryKind::mul}; ++side) {
        if (!e.argument_of(node.arguments[side], BinaryKind::mul))
            continue;
        const Expression::Values& inner = e.nodes[node.arguments[side]].arguments;
        std::array factors{inner[0], inner[1], node.arguments[1 - side]};
        std::ranges::sort(factors);
        do
            if (is_about(e, factors[0], 0.5) && gated_by(e, factors[1]) == factors[2])
                return factors[2];
        while (std::ranges::next_permutation(factors).found);
    }
    return std::nullopt;
}

Expression::Value add_simplest(Expression& e, const Expression::Node& node) {
    if (const std::optional<float> number = evaluate(e, node))
        return e.constant(*number);
    if (const MaybeValue x = gelu_input(e, node, gated_by_erf))
        return e.unary({UnaryKind::gelu}, *x);
    if (const MaybeValue x = gelu_input(e, node, gated_by_tanh))
        return e.unary({UnaryKind::gelu_tanh}, *x);
    if (node.operation == Expression::Operation{BinaryKind::pow})
        if (const std::optional<float> exponent = e.number(node.arguments[1]); exponent == 2 || exponent == 3) {
            const Expression::Value x = node.arguments[0], square = e.binary(BinaryKind::mul, x, x);
            return exponent == 2 ? square : e.binary(BinaryKind::mul, square, x);
        }
    return e.add(node);
}

} // namespace

Expression simplified(Expression expression) {
    Expression all{.nodes = {}, .operands = std::move(expression.operands)};
    all.nodes.reserve(expression.nodes.size());
    std::vector<Expression::Value> values;
    values.reserve(expression.nodes.size());
    for (Expression::Node node : expression.nodes) {
        for (Expression::Value& argument : node.arguments)
            argument = values[argument];
        values.push_back(add_simplest(all, node));
    }
    all.result = values[expression.result];
    Expression needed;
    needed.append(all);
    return needed;
}

} // namespace cleat::detail
