#include <cleat/tensor/binary.hpp>

#include "helpers/declaration/definition.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/elementwise/elementwise.hpp"
#include "kernels/reduce/status.hpp"
#include "operators/checks.hpp"
#include "operators/elementwise.hpp"

#include <limits>

namespace cleat {

using namespace detail;

namespace {

bool is_wide_integer(DataType type) { return type == DataType::s32 || type == DataType::s64; }

bool divides(BinaryKind kind) { return kind == BinaryKind::div || kind == BinaryKind::mod || kind == BinaryKind::fmod; }

/// Integers are computed exactly, which leaves out whatever needs real numbers.
void check_integer_arithmetic(const Operands& operands, const BinaryOptions& options) {
    check_plain_pair(operands);
    const std::string_view type = to_string(operands.at(Slot::a).type);
    if (options.kind == BinaryKind::prelu)
        refuse("the kind prelu needs real values, got {}", type);
    if (options.activation.kind != UnaryKind::identity)
        refuse("activation must be left out for {}, got {}", type, checked_choice("kind", options.activation.kind));
}

/// A descriptor with the type and quantization of dst.
TensorInfo result_type(const Operands& operands, const BinaryOptions& options) {
    const TensorInfo& a = operands.at(Slot::a);
    if (operands.find(Slot::status) != nullptr && !(is_wide_integer(a.type) && divides(options.kind)))
        refuse("status needs the kind div, mod or fmod, of s32 or s64");
    if (options.kind >= BinaryKind::bitwise_and && !is_wide_integer(a.type))
        refuse("the kind {} needs s32 or s64, got {}", checked_choice("kind", options.kind), to_string(a.type));
    if (is_float(a.type) && options.kind == BinaryKind::pow && is_wide_integer(operands.at(Slot::b).type)) {
        check_unquantized(operands, Slot::b);
        return {{}, float_output(operands, Slot::a, {Slot::b})};
    }
    if (is_float(a.type))
        return {{}, float_output(operands, Slot::a)};
    if (is_wide_integer(a.type)) {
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

Operands infer_binary(const Operands& operands, const BinaryOptions& options) {
    checked_choice("kind", options.kind);
    check_activation(options.activation);
    const TensorInfo result = result_type(operands, options);
    const TensorInfo dst = broadcast_output(operands, {Slot::a, Slot::b}, result.type).quantized(result.quantization);
    return with_status({{Slot::dst, dst}}, operands);
}

std::optional<Expression> binary_expression(const Arguments& operands, const BinaryOptions& options) {
    const View a = broadcast_input(operands, Slot::a), b = broadcast_input(operands, Slot::b);
    const TensorInfo& dst = operands[Slot::dst].info;
    Expression e;
    const auto load = [&](const View& input) {
        return is_wide_integer(input.info.type) ? e.load(input) : e.load_real(input);
    };
    const Expression::Value left = load(a), result = e.binary(options.kind, left, load(b));
    if (is_wide_integer(dst.type))
        e.cast(result, dst.type, false);
    else
        e.quantize(e.unary(options.activation, result), dst);
    return e;
}

void build_binary(Builder& builder, const BinaryOptions& options) {
    const View b = builder.operand(Slot::b);
    launch_status(builder, b, {1, std::numeric_limits<std::uint64_t>::max()}); // First, since dst may be b.
    launch_elementwise(builder, binary_expression(builder.operands(), options).value(), builder.operand(Slot::dst));
}

} // namespace

const Declaration& Binary::declaration() {
    static const Defined<Options> binary{{
        .name = "binary",
        .summary = "Arithmetic on pairs of elements, with broadcasting",
        .types =
            "f32, f16 or bf16, in any mix if the type of dst is given; an exponent may also be s32 or s64. Or s32 or "
            "s64, the same throughout. Or u8 and s8 in any mix, each with its own quantization.",
        .limits = "min and max pass a NaN on. s32 and s64 are exact and wrap, and take no prelu, activation or "
                  "quantization; the bitwise kinds and the shifts are for them alone. Their div and pow truncate "
                  "towards zero; a divisor of 0 is an error, which status reports, and leaves 0.",
        .inputs = {{Slot::a, "any shape"}, {Slot::b, "broadcasts against a"}},
        .outputs = {{.slot = Slot::dst, .help = "the broadcast shape", .in_place_of = {Slot::a, Slot::b}},
                    status_slot("integer division by zero",
                                "s64 [2], for an integer divisor: the first 0 in b, or -1")},
        .options = {{"kind", &Options::kind, "for prelu, b is the slope; mod has the sign of b, and fmod that of a"},
                    {"activation", &Options::activation, "applied last; any kind of unary"}},
        .infer = infer_binary,
        .build = build_binary,
        .expression = binary_expression,
    }};
    return binary;
}

} // namespace cleat
