#include <cleat/tensor/reverse.hpp>

#include "helpers/declaration/definition.hpp"
#include "kernels/movement/copy.hpp"
#include "operators/checks.hpp"

namespace cleat {

using namespace detail;

namespace {

Operands infer_reverse(const Operands& operands, const ReverseOptions& options) {
    const TensorInfo& src = operands.at(Slot::src);
    checked_axes(options.axes, src.rank());
    return moved_from(src, src.shape);
}

void build_reverse(Builder& builder, const ReverseOptions& options) {
    const View src = builder.operand(Slot::src);
    launch_reverse(builder, src, builder.operand(Slot::dst), checked_axes(options.axes, src.info.rank()));
}

} // namespace

const Declaration& Reverse::declaration() {
    static const Defined<Options> reverse{{
        .name = "reverse",
        .summary = "Reverses the order along some axes",
        .types = "Any. dst has the type and quantization of src.",
        .inputs = {{Slot::src, "any shape"}},
        .outputs = {{Slot::dst, "the shape of src"}},
        .options = {{"axes", &Options::axes, "if left out, all"}},
        .infer = infer_reverse,
        .build = build_reverse,
    }};
    return reverse;
}

} // namespace cleat
