#include <cleat/tensor/compare.hpp>

#include "helpers/declaration/definition.hpp"
#include "kernels/elementwise/elementwise.hpp"
#include "operators/checks.hpp"
#include "operators/elementwise.hpp"

namespace cleat {

using namespace detail;

namespace {

Operands infer_compare(const Operands& operands, const CompareOptions& options) {
    checked_choice("kind", options.kind);
    check_plain_pair(operands);
    return {{Slot::dst, broadcast_output(operands, {Slot::a, Slot::b}, DataType::u8)}};
}

std::optional<Expression> compare_expression(const Arguments& operands, const CompareOptions& options) {
    Expression e;
    const Expression::Value a = e.load(broadcast_input(operands, Slot::a));
    e.compare(options.kind, a, e.load(broadcast_input(operands, Slot::b)));
    return e;
}

void build_compare(Builder& builder, const CompareOptions& options) {
    launch_elementwise(builder, compare_expression(builder.operands(), options).value(), builder.operand(Slot::dst));
}

} // namespace

const Declaration& Compare::declaration() {
    static const Defined<Options> compare{{
        .name = "compare",
        .summary = "A comparison of pairs of elements, with broadcasting",
        .types = "Any, the same in a and b, and not quantized. dst is u8.",
        .limits = "Only not_equal holds for a NaN, and the two zeros are equal.",
        .inputs = {{Slot::a, "any shape"}, {Slot::b, "broadcasts against a"}},
        .outputs = {{.slot = Slot::dst,
                     .help = "the broadcast shape; 1 where it holds, else 0",
                     .in_place_of = {Slot::a, Slot::b}}},
        .options = {{"kind", &Options::kind, "what a is to b"}},
        .infer = infer_compare,
        .build = build_compare,
        .expression = compare_expression,
    }};
    return compare;
}

} // namespace cleat
