#include <cleat/tensor/fill.hpp>

#include "helpers/declaration/definition.hpp"
#include "helpers/tensor/floats.hpp"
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

std::optional<Expression> fill_expression(const Arguments& operands, const FillOptions& options) {
    const TensorInfo& dst = operands[Slot::dst].info;
    Expression e;
    if (is_float(dst.type))
        e.constant(rounded_to(dst.type, options.value));
    else
        e.constant(static_cast<long double>(element_bits(dst, options.value)), true);
    return e;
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
        .expression = fill_expression,
    }};
    return fill;
}

} // namespace cleat
