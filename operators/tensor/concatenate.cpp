#include <cleat/tensor/concatenate.hpp>

#include "helpers/declaration/definition.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/movement/concatenate.hpp"
#include "operators/checks.hpp"

namespace cleat {

using namespace detail;

namespace {

Operands infer_concatenate(const Operands& operands, const ConcatenateOptions& options) {
    const TensorInfo& first = operands.at(Slot::src[0]);
    const TensorInfo* given = operands.find(Slot::dst);
    if (const std::size_t count = operands.size() - (given != nullptr ? 1 : 0); count > Concatenate::max_inputs)
        refuse("the inputs src0, src1, ... are limited to {}, got {}", Concatenate::max_inputs, count);
    const std::int64_t axis = checked_axis("axis", options.axis, first.rank());

    Dims shape = first.shape;
    shape[axis] = 0;
    for (const auto& [slot, info] : operands) {
        if (slot == Slot::dst)
            continue;
        Dims expected = first.shape;
        expected[axis] = info.rank() == first.rank() ? info.shape[axis] : expected[axis];
        if (info.type != first.type || info.shape != expected)
            refuse("{} must match src0, {}{}, except along axis {}, got {}{}", slot.name(), to_string(first.type),
                   to_string(first.shape), axis, to_string(info.type), to_string(info.shape));
        shape[axis] += info.shape[axis];
    }
    const bool is_given = given != nullptr && given->type == first.type;
    return {{Slot::dst,
             dense_like(first, shape, first.type).quantized(is_given ? given->quantization : first.quantization)}};
}

void build_concatenate(Builder& builder, const ConcatenateOptions& options) {
    const View dst = builder.operand(Slot::dst);
    launch_concatenate(builder, builder.numbered_operands(Slot::src), dst,
                       checked_axis("axis", options.axis, dst.info.rank()));
}

} // namespace

const Declaration& Concatenate::declaration() {
    static const Defined<Options> concatenate{{
        .name = "concatenate",
        .summary = "Joins tensors along an axis",
        .types = "Any, the same throughout. An input whose quantization differs from that of dst is requantized.",
        .workspace = "None, except for views whose layouts differ in more than three axes.",
        .limits = "At most 4096 inputs. Eight share a launch.",
        .inputs = {{.slot = Slot::src, .help = "shapes that agree except along axis", .numbered = true}},
        .outputs = {{Slot::dst, "the inputs in order"}},
        .options = {{"axis", &Options::axis, "negative counts from the end"}},
        .infer = infer_concatenate,
        .build = build_concatenate,
    }};
    return concatenate;
}

} // namespace cleat
