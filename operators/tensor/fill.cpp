#include <cleat/tensor/fill.hpp>

#include "helpers/declaration/definition.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/movement/copy.hpp"
#include "operators/checks.hpp"

namespace cleat {

using namespace detail;

namespace {

Operands infer_fill(const Operands& operands, const FillOptions& options) {
    const TensorInfo* given = operands.find(Slot::dst);
    const TensorInfo hint = given != nullptr ? *given : TensorInfo{};
    const TensorInfo dst =
        TensorInfo{options.shape.empty() ? hint.shape : options.shape, hint.type}.quantized(hint.quantization);
    check_descriptor(dst, "shape", true);
    check_fill_value("value", options.value, dst);
    return {{Slot::dst, dst}};
}

void build_fill(Builder& builder, const FillOptions& options) {
    launch_fill(builder, builder.operand(Slot::dst), options.value);
}

} // namespace

const Declaration& Fill::declaration() {
    static const Defined<Options> fill{{
        .name = "fill",
        .summary = "Sets every element to one value",
        .types = "Any.",
        .outputs = {{Slot::dst, "any shape"}},
        .options = {{"value", &Options::value, "a real value; for a plain integer type, a whole number in its range"},
                    {"shape", &Options::shape, "if left out, the shape of dst"}},
        .infer = infer_fill,
        .build = build_fill,
    }};
    return fill;
}

} // namespace cleat
