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

void build_compare(Builder& builder, const CompareOptions& options) {
    launch_compare(builder, builder.operand(Slot::a), builder.operand(Slot::b), builder.operand(Slot::dst),
                   options.kind);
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
    }};
    return compare;
}

} // namespace cleat
