#include <cleat/tensor/copy.hpp>

#include "helpers/declaration/definition.hpp"
#include "kernels/copy.hpp"

namespace cleat {

using namespace detail;

namespace {

Operands infer_outputs(const Operands& operands, const CopyOptions& /*options*/) {
    const TensorInfo& src = operands.at(Slot::src);
    const TensorInfo* dst = operands.find(Slot::dst);
    return {{Slot::dst, {src.shape, dst != nullptr ? dst->type : src.type}}};
}

void build(Builder& builder, const CopyOptions& /*options*/) {
    launch_copy(builder, builder.operand(Slot::src), builder.operand(Slot::dst));
}

} // namespace

const Declaration& Copy::declaration() {
    static const Defined<Options> copy{{
        .name = "copy",
        .summary = "Copies between any layouts and types",
        .inputs = {{Slot::src, "any shape and type"}},
        .outputs = {{.slot = Slot::dst, .help = "the shape of src, in any type", .in_place_of = {Slot::src}}},
        .infer = infer_outputs,
        .build = build,
    }};
    return copy;
}

} // namespace cleat
