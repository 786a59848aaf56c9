#include <cleat/tensor/binary.hpp>

#include "helpers/declaration/definition.hpp"
#include "helpers/memory/layout.hpp"
#include "kernels/elementwise.hpp"
#include "operators/checks.hpp"
#include "operators/elementwise.hpp"

namespace cleat {

using namespace detail;

namespace {

/// Integers are computed exactly, which leaves out whatever needs real numbers.
void check_integer_arithmetic(const Operands& operands, const BinaryOptions& options) {
    check_plain_pair(operands);
    const std::string_view type = to_string(operands.at(Slot::a).type);
    if (options.kind == BinaryKind::pow || options.kind == BinaryKind::prelu)
        refuse("kind must be add, sub, mul, div, min or max for {}, got {}", type,
               checked_choice("kind", options.kind));
    if (options.activation.kind != UnaryKind::identity)
        refuse("activation must be left out for {}, got {}", type, checked_choice("kind", options.activation.kind));
}

/// A descriptor with the type and quantization of dst.
TensorInfo result_type(const Operands& operands, const BinaryOptions& options) {
    const TensorInfo& a = operands.at(Slot::a);
    if (is_float(a.type))
        return {{}, common_float_type(operands, Slot::a)};
    if (a.type == DataType::s32 || a.type == DataType::s64) {
        check_integer_arithmetic(operands, options);
        return a;
    }
    if (!is_byte(a.type))
        refuse("a must have the type f32, f16, bf16, u8, s8, s32 or s64, got {}", to_string(a.type));
    for (const auto& [slot, info] : operands)
        if (!is_byte(info.type))
            refuse("{} must have the type u8 or s8, since a has, got {}", slot.name(), to_string(info.type));
    const TensorInfo* dst = operands.find(Slot::dst);
    return dst != nullptr ? *dst : a;
}

Operands infer_outputs(const Operands& operands, const BinaryOptions& options) {
    checked_choice("kind", options.kind);
    check_activation(options.activation);
    const TensorInfo result = result_type(operands, options);
    return {{Slot::dst, broadcast_output(operands, {Slot::a, Slot::b}, result.type).quantized(result.quantization)}};
}

void build(Builder& builder, const BinaryOptions& options) {
    launch_binary(builder, builder.operand(Slot::a), builder.operand(Slot::b), builder.operand(Slot::dst), options);
}

} // namespace

const Declaration& Binary::declaration() {
    static const Defined<Options> binary{{
        .name = "binary",
        .summary = "Arithmetic on pairs of elements, with broadcasting",
        .types =
            "f32, f16, bf16, s32 or s64, the same throughout. Or u8 and s8 in any mix, each with its own quantization.",
        .limits = "min and max pass a NaN on. s32 and s64 are exact and wrap; div truncates towards zero, and gives 0 "
                  "for a divisor of 0. They take no pow, prelu, activation or quantization.",
        .inputs = {{Slot::a, "any shape"}, {Slot::b, "broadcasts against a"}},
        .outputs = {{.slot = Slot::dst, .help = "the broadcast shape", .in_place_of = {Slot::a, Slot::b}}},
        .options = {{"kind", &Options::kind, "the operation; for prelu, b is the slope"},
                    {"activation", &Options::activation, "applied last; any kind of unary"}},
        .infer = infer_outputs,
        .build = build,
    }};
    return binary;
}

} // namespace cleat
