#include "operators/elementwise.hpp"

#include "helpers/declaration/definition.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/elementwise/elementwise.hpp"
#include "operators/checks.hpp"

namespace cleat::detail {

void check_unquantized(const Operands& operands, Slot slot) {
    if (const TensorInfo& info = operands.at(slot); !info.quantization.empty())
        refuse("{} must not be quantized, got {}", slot.name(), to_string(info));
}

void check_plain_pair(const Operands& operands) {
    check_type(operands, Slot::b, operands.at(Slot::a).type);
    for (const Slot slot : {Slot::a, Slot::b})
        check_unquantized(operands, slot);
}

TensorInfo broadcast_output(const Operands& operands, std::initializer_list<Slot> inputs, DataType type) {
    Dims shape;
    for (const Slot* input = inputs.begin(); input != inputs.end(); ++input) {
        const Dims& own = operands.at(*input).shape;
        std::optional<Dims> common = broadcast_shapes(shape, own);
        if (!common) {
            std::vector<std::string_view> earlier;
            std::transform(inputs.begin(), input, std::back_inserter(earlier), std::mem_fn(&Slot::name));
            refuse("{} must broadcast against {}, {}, got {}", input->name(), join(earlier, " and "), to_string(shape),
                   to_string(own));
        }
        shape = std::move(*common);
    }
    for (const Slot input : inputs)
        if (operands.at(input).shape == shape)
            return dense_like(operands.at(input), shape, type);
    return {shape, type};
}

View broadcast_input(const Arguments& operands, Slot slot) {
    return operands[slot].as(broadcast_to(operands[slot].info, operands[Slot::dst].info.shape));
}

namespace {

struct ChainOptions {};

Operands infer_chain(const Operands& operands, const ChainOptions& /*options*/) { return operands; }

void build_chain(Builder& builder, const ChainOptions& /*options*/) {
    launch_elementwise(builder, builder.fusion().epilogue, builder.operand(Slot::dst));
}

} // namespace

const Implementation& elementwise_chain() {
    static const Defined<ChainOptions> chain{{.name = "elementwise",
                                              .summary = "Fused steps",
                                              .types = "Any.",
                                              .outputs = {{Slot::dst, "any shape"}},
                                              .infer = infer_chain,
                                              .build = build_chain}};
    return chain;
}

} // namespace cleat::detail
