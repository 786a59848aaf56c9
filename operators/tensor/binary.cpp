#include <cleat/tensor/binary.hpp>

#include "helpers/declaration/definition.hpp"
#include "helpers/memory/layout.hpp"
#include "kernels/elementwise.hpp"
#include "operators/checks.hpp"

namespace cleat {

using namespace detail;

namespace {

/// A descriptor with the type and quantization of dst.
TensorInfo result_type(const Operands& operands) {
    const TensorInfo& a = operands.at(Slot::a);
    if (!is_byte(a.type))
        return {{}, common_float_type(operands, Slot::a)};
    for (const auto& [slot, info] : operands)
        if (!is_byte(info.type))
            refuse("{} must have the type u8 or s8, since a has, got {}", slot.name(), to_string(info.type));
    const TensorInfo* dst = operands.find(Slot::dst);
    return dst != nullptr ? *dst : a;
}

Operands infer_outputs(const Operands& operands, const BinaryOptions& options) {
    const TensorInfo result = result_type(operands);
    checked_choice("kind", options.kind);
    check_activation(options.activation);
    const TensorInfo& a = operands.at(Slot::a);
    const TensorInfo& b = operands.at(Slot::b);
    const std::optional<Dims> shape = broadcast_shapes(a.shape, b.shape);
    if (!shape)
        refuse("a and b must broadcast against each other, got {} and {}", to_string(a.shape), to_string(b.shape));
    return {{Slot::dst, dense_like(broadcast_to(a.shape == shape ? a : b, *shape), *shape, result.type)
                            .quantized(result.quantization)}};
}

void build(Builder& builder, const BinaryOptions& options) {
    launch_binary(builder, builder.operand(Slot::a), builder.operand(Slot::b), builder.operand(Slot::dst), options);
}

} // namespace

const Declaration& Binary::declaration() {
    static const Defined<Options> binary{{
        .name = "binary",
        .summary = "Arithmetic on pairs of elements, with broadcasting",
        .types = "f32, f16 or bf16, the same throughout. Or u8 and s8 in any mix, each with its own quantization.",
        .limits = "min and max pass a NaN on.",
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
