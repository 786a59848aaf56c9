// Functions of each element, arithmetic, logic and casts.
#include "onnxruntime/import/rules/steps.hpp"

#include <cleat/tensor/binary.hpp>
#include <cleat/tensor/compare.hpp>
#include <cleat/tensor/unary.hpp>
#include <cleat/tensor/where.hpp>

namespace cleat::onnx {
namespace {

constexpr std::pair<const char*, UnaryKind> functions[] = {
    {"Abs", UnaryKind::abs},
    {"Ceil", UnaryKind::ceil},
    {"Celu", UnaryKind::celu},
    {"Cos", UnaryKind::cos},
    {"Elu", UnaryKind::elu},
    {"Erf", UnaryKind::erf},
    {"Exp", UnaryKind::exp},
    {"Floor", UnaryKind::floor},
    {"HardSigmoid", UnaryKind::hard_sigmoid},
    {"HardSwish", UnaryKind::hard_swish},
    {"LeakyRelu", UnaryKind::leaky_relu},
    {"Log", UnaryKind::log},
    {"Mish", UnaryKind::mish},
    {"Neg", UnaryKind::neg},
    {"Reciprocal", UnaryKind::reciprocal},
    {"Relu", UnaryKind::relu},
    {"Round", UnaryKind::round},
    {"Selu", UnaryKind::selu},
    {"Sigmoid", UnaryKind::sigmoid},
    {"Sign", UnaryKind::sign},
    {"Sin", UnaryKind::sin},
    {"Softplus", UnaryKind::softplus},
    {"Softsign", UnaryKind::softsign},
    {"Sqrt", UnaryKind::sqrt},
    {"Tanh", UnaryKind::tanh},
    {"ThresholdedRelu", UnaryKind::thresholded_relu},
    {"com.microsoft.Gelu", UnaryKind::gelu},
};

/// A bool is 0 or 1.
constexpr std::pair<const char*, BinaryKind> operations[] = {
    {"Add", BinaryKind::add}, {"And", BinaryKind::min}, {"Div", BinaryKind::div}, {"Max", BinaryKind::max},
    {"Min", BinaryKind::min}, {"Mul", BinaryKind::mul}, {"Or", BinaryKind::max},  {"PRelu", BinaryKind::prelu},
    {"Sub", BinaryKind::sub}, {"Sum", BinaryKind::add},
};

constexpr std::pair<const char*, CompareKind> comparisons[] = {
    {"Equal", CompareKind::equal},
    {"Greater", CompareKind::greater},
    {"GreaterOrEqual", CompareKind::greater_equal},
    {"Less", CompareKind::less},
    {"LessOrEqual", CompareKind::less_equal},
    {"Xor", CompareKind::not_equal},
};

void function(Lowering& node, UnaryKind kind) {
    const std::optional<float> second = node.attribute<float>(kind == UnaryKind::selu ? "gamma" : "beta");
    node.output(apply(node, node.input(0), {kind, node.attribute<float>("alpha"), second}));
}

Value fold(Lowering& node, BinaryKind kind) {
    Value result = node.input(0);
    for (std::size_t i = 1; i < node.input_count(); ++i)
        result = combine(node, kind, result, node.input(i));
    return result;
}

Value compare_with_zero(Lowering& node, CompareKind kind) {
    return compare(node, kind, node.input(0), node.scalar(node.input(0).info.type, 0));
}

void cast_rule(Lowering& node) {
    constexpr std::int64_t onnx_bool = 9;
    node.ignore({"saturate", "round_mode"}); // Of the 8-bit floats.
    if (node.integer("to", 0) == onnx_bool)
        return node.output(compare_with_zero(node, CompareKind::not_equal));
    node.output(cast(node, node.input(0), node.output_type()));
}

/// A bound that is left out is the end of the type's finite range.
void clip(Lowering& node) {
    Value x = node.input(0);
    const auto fixed = [&](std::size_t input, std::string_view attribute) {
        const std::optional<double> bound = node.constant(input);
        return bound ? std::optional{static_cast<float>(*bound)} : node.attribute<float>(attribute);
    };
    const auto varies = [&](std::size_t bound) { return node.has_input(bound) && !node.constant(bound); };
    if (is_real(x.info.type) && !varies(1) && !varies(2)) {
        node.output(apply(node, x, {UnaryKind::clip, fixed(1, "min"), fixed(2, "max")}));
        return;
    }
    if (is_real(x.info.type) && !(node.has_input(1) && node.has_input(2)))
        x = apply(node, x, {UnaryKind::clip});
    for (const auto& [bound, kind] : {std::pair{1, BinaryKind::max}, {2, BinaryKind::min}})
        if (node.has_input(bound))
            x = combine(node, kind, x, node.reshape(node.input(bound), {}));
    node.output(x);
}

void power(Lowering& node) {
    const Value x = node.input(0);
    const Value exponent = node.input(1);
    if (!is_real(x.info.type))
        refuse("the base must be a float, got {}", to_string(x.info.type));
    if (node.constant(1) == 2 && exponent.info.rank() <= x.info.rank())
        return node.output(apply(node, x, {UnaryKind::square}));
    const bool is_taken = exponent.info.type == DataType::s32 || exponent.info.type == DataType::s64;
    node.output(combine(node, BinaryKind::pow, x, is_taken ? exponent : cast(node, exponent, x.info.type)));
}

void modulo(Lowering& node) {
    using enum BinaryKind;
    const Value a = node.input(0);
    const Value b = node.input(1);
    if (is_real(a.info.type))
        refuse("it must be of integers, got {}", to_string(a.info.type));
    const Value rest = combine(node, sub, a, combine(node, mul, combine(node, div, a, b), b));
    if (node.flag("fmod"))
        return node.output(rest);
    // Otherwise the result has the sign of the divisor.
    const Value zero = node.scalar(a.info.type, 0);
    const Value is_astray =
        select(node, compare(node, CompareKind::less, b, zero), compare(node, CompareKind::greater, rest, zero),
               compare(node, CompareKind::less, rest, zero));
    node.output(select(node, is_astray, combine(node, add, rest, b), rest));
}

void mean(Lowering& node) {
    const float share = 1 / static_cast<float>(node.input_count());
    node.output(apply(node, fold(node, BinaryKind::add), {UnaryKind::linear, share}));
}

void gelu(Lowering& node) {
    function(node, choice<UnaryKind>(node.word("approximate", "none"),
                                     {{"none", UnaryKind::gelu}, {"tanh", UnaryKind::gelu_tanh}}));
}

void swish(Lowering& node, float default_alpha) {
    const Value x = node.input(0);
    const float alpha = node.real("alpha", default_alpha);
    if (alpha == 1)
        return node.output(apply(node, x, {UnaryKind::silu}));
    const Value gate = apply(node, x, {.kind = UnaryKind::linear, .alpha = alpha, .activation = {UnaryKind::sigmoid}});
    node.output(combine(node, BinaryKind::mul, x, gate));
}

} // namespace

Value combine(Lowering& node, BinaryKind kind, const Value& a, const Value& b) {
    if (is_byte(a.info.type) && kind != BinaryKind::min && kind != BinaryKind::max)
        refuse("arithmetic on {} wraps in ONNX, and saturates in cleat", to_string(a.info.type));
    const bool may_divide_by_zero = kind == BinaryKind::div && !is_real(b.info.type);
    const Argument second = may_divide_by_zero
                                ? node.checked(Slot::b, b, [](std::int64_t divisor) { return divisor != 0; })
                                : Argument{Slot::b, b};
    return node.call<Binary>({{Slot::a, a}, second}, {kind});
}

Rules elementwise_rules() {
    Rules rules{
        {"Cast", cast_rule},
        {"Clip", clip},
        {"Gelu", gelu},
        {"IsNaN",
         [](Lowering& node) { node.output(compare(node, CompareKind::not_equal, node.input(0), node.input(0))); }},
        {"Mean", mean},
        {"Mod", modulo},
        {"Not", [](Lowering& node) { node.output(compare_with_zero(node, CompareKind::equal)); }},
        {"Pow", power},
        {"Swish", [](Lowering& node) { swish(node, 1); }},
        {"Where", [](Lowering& node) { node.output(select(node, node.input(0), node.input(1), node.input(2))); }},
        {"com.microsoft.QuickGelu", [](Lowering& node) { swish(node, 1.702F); }},
    };
    for (const auto& [type, kind] : functions)
        rules[type] = [kind = kind](Lowering& node) { function(node, kind); };
    for (const auto& [type, kind] : operations)
        rules[type] = [kind = kind](Lowering& node) { node.output(fold(node, kind)); };
    for (const auto& [type, kind] : comparisons)
        rules[type] = [kind = kind](Lowering& node) { node.output(compare(node, kind, node.input(0), node.input(1))); };
    return rules;
}

} // namespace cleat::onnx
