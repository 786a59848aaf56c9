#include <cleat/tensor/unary.hpp>

#include "helpers/declaration/definition.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/elementwise/elementwise.hpp"
#include "operators/checks.hpp"

namespace cleat {

using namespace detail;

namespace {

/// The function, with ONNX's own names for some parameters folded into alpha and beta.
Activation function_of(const UnaryOptions& options) {
    Activation function{options.kind, options.alpha, options.beta};
    const auto fold = [&](std::string_view name, std::optional<float> value, UnaryKind owner,
                          std::optional<float>& into) {
        if (!value)
            return;
        if (options.kind != owner)
            refuse("{} needs the kind {}", name, OptionText<UnaryKind>::print(owner));
        if (into)
            refuse("{} is another name for {}; give only one", name, &into == &function.alpha ? "alpha" : "beta");
        into = value;
    };
    fold("gamma", options.gamma, UnaryKind::selu, function.beta);
    fold("min", options.min, UnaryKind::clip, function.alpha);
    fold("max", options.max, UnaryKind::clip, function.beta);
    return function;
}

/// ONNX's default bounds for clip are the ends of its input's type. Those of an activation are the ends of f32.
Activation bounded_by(DataType type, Activation function) {
    if (function.kind != UnaryKind::clip || type == DataType::f32)
        return function;
    const float largest = type == DataType::f16 ? 0x1.FFCp15F : 0x1.FEp127F;
    return {function.kind, function.alpha.value_or(-largest), function.beta.value_or(largest)};
}

Operands infer_unary(const Operands& operands, const UnaryOptions& options) {
    const DataType type = float_output(operands, Slot::src);
    const Activation function = function_of(options);
    with_error_prefix("kind", [&] { device_function(function); });
    check_activation(options.activation);
    const TensorInfo& src = operands.at(Slot::src);
    return {{Slot::dst, dense_like(src, src.shape, type)}};
}

std::optional<Expression> unary_expression(const Arguments& operands, const UnaryOptions& options) {
    const View& src = operands[Slot::src];
    Expression e;
    e.unary(options.activation, e.unary(bounded_by(src.info.type, function_of(options)), e.load(src)));
    return e;
}

void build_unary(Builder& builder, const UnaryOptions& options) {
    launch_elementwise(builder, unary_expression(builder.operands(), options).value(), builder.operand(Slot::dst));
}

} // namespace

const Declaration& Unary::declaration() {
    static const Defined<Options> unary{{
        .name = "unary",
        .summary = "An activation or another function of each element",
        .types = any_floats,
        .limits = "The kinds and their parameters are ONNX's. Also: scaled_tanh is alpha tanh(beta x), and linear is "
                  "alpha x + beta.",
        .inputs = {{Slot::src, "any shape"}},
        .outputs = {{.slot = Slot::dst, .help = "the shape of src", .in_place_of = {Slot::src}}},
        .options = {{"kind", &Options::kind, "the function"},
                    {"alpha", &Options::alpha, "the kind's first parameter; if left out, ONNX's default"},
                    {"beta", &Options::beta, "the kind's second parameter; if left out, ONNX's default"},
                    {"gamma", &Options::gamma, "the scale of selu"},
                    {"min", &Options::min, "the lower bound of clip"},
                    {"max", &Options::max, "the upper bound of clip"},
                    {"activation", &Options::activation, "a second function, applied to the result"}},
        .infer = infer_unary,
        .build = build_unary,
        .expression = unary_expression,
    }};
    return unary;
}

} // namespace cleat
