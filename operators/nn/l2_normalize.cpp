#include <cleat/nn/l2_normalize.hpp>

#include "helpers/declaration/definition.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/reduce/normalize.hpp"
#include "operators/checks.hpp"

namespace cleat {

using namespace detail;

namespace {

Operands infer_l2_normalize(const Operands& operands, const L2NormalizeOptions& options) {
    const DataType type = float_output(operands, Slot::src);
    const TensorInfo& src = operands.at(Slot::src);
    checked_axis("axis", options.axis, src.rank());
    check_magnitude("epsilon", options.epsilon);
    return {{Slot::dst, dense_like(src, src.shape, type)}};
}

void build_l2_normalize(Builder& builder, const L2NormalizeOptions& options) {
    const View src = builder.operand(Slot::src);
    launch_normalization(builder, {.src = src,
                                   .dst = builder.operand(Slot::dst),
                                   .axis = checked_axis("axis", options.axis, src.info.rank()),
                                   .kind = "l2_norm",
                                   .epsilon = options.epsilon});
}

} // namespace

const Declaration& L2Normalize::declaration() {
    static const Defined<Options> l2_normalize{{
        .name = "l2_normalize",
        .summary = "Scales each line along an axis to unit length",
        .types = any_floats,
        .workspace = "None, unless a line is too long for a GPU's registers: then a few values for each segment of it.",
        .inputs = {{Slot::src, "any shape"}},
        .outputs = {{.slot = Slot::dst, .help = "x / sqrt(max(sum(x x), epsilon))", .in_place_of = {Slot::src}}},
        .options = {{"axis", &Options::axis, "negative counts from the end"},
                    {"epsilon", &Options::epsilon, "the least sum of squares"}},
        .variants = names_of(normalization_variants()),
        .infer = infer_l2_normalize,
        .build = build_l2_normalize,
    }};
    return l2_normalize;
}

} // namespace cleat
