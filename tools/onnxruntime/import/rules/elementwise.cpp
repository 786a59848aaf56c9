// Functions of each element, arithmetic, logic and casts.
#include "onnxruntime/import/rules/steps.hpp"

#include <cleat/tensor/binary.hpp>
#include <cleat/tensor/compare.hpp>
#include <cleat/tensor/unary.hpp>
#include <cleat/tensor/where.hpp>

#include <cmath>

namespace cleat::onnx {
namespace {

constexpr std::pair<const char*, UnaryKind> functions[] = {
    {"Abs", UnaryKind::abs},
    {"Acos", UnaryKind::acos},
    {"Acosh", UnaryKind::acosh},
    {"Asin", UnaryKind::asin},
    {"Asinh", UnaryKind::asinh},
    {"Atanh", UnaryKind::atanh},
    {"Ceil", UnaryKind::ceil},
    {"Celu", UnaryKind::celu},
    {"Cos", UnaryKind::cos},
    {"Cosh", UnaryKind::cosh},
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
    {"Sinh", UnaryKind::sinh},
    {"Softplus", UnaryKind::softplus},
    {"Softsign", UnaryKind::softsign},
    {"Sqrt", UnaryKind::sqrt},
    {"Tan", UnaryKind::tan},
    {"Tanh", UnaryKind::tanh},
    {"ThresholdedRelu", UnaryKind::thresholded_relu},
    {"com.microsoft.Gelu", UnaryKind::gelu},
};

/// A bool is 0 or 1.
constexpr std::pair<const char*, BinaryKind> operations[] = {
    {"Add", BinaryKind::add},
    {"And", BinaryKind::min},
    {"BitwiseAnd", BinaryKind::bitwise_and},
    {"BitwiseOr", BinaryKind::bitwise_or},
    {"BitwiseXor", BinaryKind::bitwise_xor},
    {"Max", BinaryKind::max},
    {"Min", BinaryKind::min},
    {"Mul", BinaryKind::mul},
    {"Or", BinaryKind::max},
    {"PRelu", BinaryKind::prelu},
    {"Sub", BinaryKind::sub},
    {"Sum", BinaryKind::add},
};

constexpr std::pair<const char*, CompareKind> comparisons[] = {
    {"Equal", CompareKind::equal},
    {"Greater", CompareKind::greater},
    {"GreaterOrEqual", CompareKind::greater_equal},
    {"Less", CompareKind::less},
    {"LessOrEqual", CompareKind::less_equal},
    {"Xor", CompareKind::not_equal},
};

Value integer_function(Lowering& node, UnaryKind kind, const Value& x) {
    using enum BinaryKind;
    const auto number = [&](int value) { return node.scalar(x.info.type, value); };
    switch (kind) {
    case UnaryKind::abs:
        return x.info.type == DataType::u8 ? x : combine(node, max, x, combine(node, sub, number(0), x));
    case UnaryKind::neg: return combine(node, sub, number(0), x);
    case UnaryKind::relu: return combine(node, max, x, number(0));
    case UnaryKind::sign: return combine(node, min, combine(node, max, x, number(-1)), number(1));
    default: refuse("it takes floats, got {}", to_string(x.info.type));
    }
}

void function(Lowering& node, UnaryKind kind) {
    if (!is_real(node.input(0).info.type))
        return node.output(integer_function(node, kind, node.input(0)));
    const std::optional<float> second = node.attribute<float>(kind == UnaryKind::selu ? "gamma" : "beta");
    node.output(apply(node, node.input(0), {kind, node.attribute<float>("alpha"), second}));
}

Value combine_inputs(Lowering& node, BinaryKind kind) {
    Value result = node.input(0);
    for (std::size_t i = 1; i < node.input_count(); ++i)
        result = combine(node, kind, result, node.input(i));
    return result;
}

Value compare_with_zero(Lowering& node, CompareKind kind) {
    return compare(node, kind, node.input(0), node.scalar(node.input(0).info.type, 0));
}

void cast_rule(Lowering& node) {
    node.ignore({"to", "saturate", "round_mode"}); // The output's type tells the one; the others are of 8-bit floats.
    if (node.gives_bools())
        return node.output(compare_with_zero(node, CompareKind::not_equal));
    const std::optional<Value> real = is_real(node.output_type()) ? node.published(0, "f32") : std::nullopt;
    node.output(cast(node, real.value_or(node.input(0)), node.output_type()));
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
    if (!is_real(x.info.type) && is_real(exponent.info.type))
        refuse("an integer's exponent must be an integer, got {}", to_string(exponent.info.type));
    if (!is_real(x.info.type))
        return node.output(cast(
            node, combine(node, BinaryKind::pow, cast(node, x, DataType::s64), cast(node, exponent, DataType::s64)),
            x.info.type));
    if (node.constant(1) == 2 && exponent.info.rank() <= x.info.rank())
        return node.output(apply(node, x, {UnaryKind::square}));
    const bool is_taken = exponent.info.type == DataType::s32 || exponent.info.type == DataType::s64;
    node.output(combine(node, BinaryKind::pow, x, is_taken ? exponent : cast(node, exponent, x.info.type)));
}

void divide(Lowering& node) {
    node.output(combine_inputs(node, BinaryKind::div));
    node.publish("dividend", node.input(0));
    node.publish("divisor", node.input(1));
}

/// Exporters spell atan2 with a quotient. Whether that is 0 / 0 often rests on rounding, as for the phase of a
/// frequency that a signal lacks, so it gives 0 as atan2 does, and not a NaN that would spoil all that follows.
void arctangent(Lowering& node) {
    const Value zero = node.scalar(node.output_type(), 0);
    Value ratio = node.input(0);
    if (const auto y = node.published(0, "dividend"), x = node.published(0, "divisor"); y && x) {
        const Value is_origin = combine(node, BinaryKind::min, compare(node, CompareKind::equal, *y, zero),
                                        compare(node, CompareKind::equal, *x, zero));
        ratio = select(node, is_origin, zero, ratio);
    }
    node.output(apply(node, ratio, {UnaryKind::atan}));
}

void modulo(Lowering& node) {
    node.output(combine_inputs(node, node.flag("fmod") ? BinaryKind::fmod : BinaryKind::mod));
}

void bit_shift(Lowering& node) {
    node.output(
        combine_inputs(node, choice<BinaryKind>(node.word("direction", ""), {{"LEFT", BinaryKind::shift_left},
                                                                             {"RIGHT", BinaryKind::shift_right}})));
}

void bitwise_not(Lowering& node) {
    const Value x = node.input(0);
    node.output(
        combine(node, BinaryKind::bitwise_xor, x, node.scalar(x.info.type, x.info.type == DataType::u8 ? 255 : -1)));
}

void is_inf(Lowering& node) {
    const Value x = node.input(0);
    const auto equals = [&](std::string_view wanted, double infinity) {
        return compare(node, CompareKind::equal, x, node.scalar(x.info.type, node.flag(wanted, true) ? infinity : NAN));
    };
    node.output(
        combine(node, BinaryKind::max, equals("detect_negative", -HUGE_VAL), equals("detect_positive", HUGE_VAL)));
}

void shrink(Lowering& node) {
    if (!is_real(node.output_type()))
        refuse("it takes floats, got {}", to_string(node.output_type()));
    const Value x = cast(node, node.input(0), DataType::f32);
    Value result = node.scalar(DataType::f32, 0);
    for (const auto& [side, sign] : {std::pair{CompareKind::greater, 1.0F}, {CompareKind::less, -1.0F}})
        result = select(node, compare(node, side, x, node.scalar(DataType::f32, sign * node.real("lambd", 0.5F))),
                        apply(node, x, {UnaryKind::linear, 1, -sign * node.real("bias", 0)}), result);
    node.output(cast(node, result, node.output_type()));
}

void mean(Lowering& node) {
    const float share = 1 / static_cast<float>(node.input_count());
    node.output(apply(node, combine_inputs(node, BinaryKind::add), {UnaryKind::linear, share}));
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
    // ONNX's narrow integers wrap, and cleat's saturate.
    const bool selects = kind == BinaryKind::min || kind == BinaryKind::max;
    if (const DataType type = a.info.type; type == DataType::s16 || (is_byte(type) && !selects))
        return cast(node, combine(node, kind, cast(node, a, DataType::s32), cast(node, b, DataType::s32)), type);
    const bool divides = kind == BinaryKind::div || kind == BinaryKind::mod || kind == BinaryKind::fmod;
    const bool may_divide_by_zero = divides && !is_real(b.info.type);
    const Argument second = may_divide_by_zero
                                ? node.checked(Slot::b, b, [](std::int64_t divisor) { return divisor != 0; })
                                : Argument{Slot::b, b};
    return node.call<Binary>({{Slot::a, a}, second}, {kind});
}

Rules elementwise_rules() {
    Rules rules{
        {"Atan", arctangent},
        {"BitShift", bit_shift},
        {"BitwiseNot", bitwise_not},
        {"Cast", cast_rule},
        {"CastLike", cast_rule},
        {"Clip", clip},
        {"Div", divide},
        {"Gelu", gelu},
        {"IsInf", is_inf},
        {"IsNaN",
         [](Lowering& node) { node.output(compare(node, CompareKind::not_equal, node.input(0), node.input(0))); }},
        {"Mean", mean},
        {"Mod", modulo},
        {"Not", [](Lowering& node) { node.output(compare_with_zero(node, CompareKind::equal)); }},
        {"Pow", power},
        {"Shrink", shrink},
        {"Swish", [](Lowering& node) { swish(node, 1); }},
        {"Where", [](Lowering& node) { node.output(select(node, node.input(0), node.input(1), node.input(2))); }},
        {"com.microsoft.QuickGelu", [](Lowering& node) { swish(node, 1.702F); }},
    };
    for (const auto& [type, kind] : functions)
        rules[type] = [kind = kind](Lowering& node) { function(node, kind); };
    for (const auto& [type, kind] : operations)
        rules[type] = [kind = kind](Lowering& node) { node.output(combine_inputs(node, kind)); };
    for (const auto& [type, kind] : comparisons)
        rules[type] = [kind = kind](Lowering& node) { node.output(compare(node, kind, node.input(0), node.input(1))); };
    return rules;
}

} // namespace cleat::onnx
