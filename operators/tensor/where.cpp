#include <cleat/tensor/where.hpp>

#include "helpers/declaration/definition.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/elementwise/elementwise.hpp"
#include "operators/checks.hpp"
#include "operators/elementwise.hpp"

namespace cleat {

using namespace detail;

namespace {

Operands infer_where(const Operands& operands, const WhereOptions&) {
    check_type(operands, Where::condition, DataType::u8);
    check_unquantized(operands, Where::condition);
    const TensorInfo& a = operands.at(Slot::a);
    const TensorInfo& b = operands.at(Slot::b);
    if (b.type != a.type || b.quantization != a.quantization)
        refuse("b must have the type and quantization of a, {}, got {}", to_string(a), to_string(b));
    const TensorInfo dst = broadcast_output(operands, {Slot::a, Slot::b, Where::condition}, a.type);
    return {{Slot::dst, dst.quantized(a.quantization)}};
}

std::optional<Expression> where_expression(const Arguments& operands, const WhereOptions& /*options*/) {
    Expression e;
    const Expression::Value condition = e.load(broadcast_input(operands, Where::condition));
    const Expression::Value a = e.load(broadcast_input(operands, Slot::a));
    e.select(condition, a, e.load(broadcast_input(operands, Slot::b)));
    return e;
}

/// Floats travel as integers of their size, which keeps the bits of a NaN.
void build_where(Builder& builder, const WhereOptions& options) {
    Arguments operands = builder.operands();
    for (auto& [slot, view] : operands)
        if (is_float(view.info.type))
            view.info.type = view.info.type == DataType::f32 ? DataType::s32 : DataType::s16;
    launch_elementwise(builder, where_expression(operands, options).value(), operands[Slot::dst]);
}

} // namespace

const Declaration& Where::declaration() {
    static const Defined<Options> where{{
        .name = "where",
        .summary = "A choice between pairs of elements, with broadcasting",
        .types = "Any, with one type and quantization in a, b and dst. condition is u8.",
        .limits = "Every bit of the chosen element is kept, and the other has no effect even if it is a NaN.",
        .inputs = {{condition, "any shape; 0 picks b, and all else a"},
                   {Slot::a, "broadcasts against condition"},
                   {Slot::b, "broadcasts against both"}},
        .outputs = {{.slot = Slot::dst, .help = "the broadcast shape", .in_place_of = {condition, Slot::a, Slot::b}}},
        .infer = infer_where,
        .build = build_where,
        .expression = where_expression,
    }};
    return where;
}

} // namespace cleat
