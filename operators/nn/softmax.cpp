#include <cleat/nn/softmax.hpp>

#include "helpers/declaration/definition.hpp"
#include "helpers/memory/layout.hpp"
#include "kernels/normalize.hpp"
#include "operators/checks.hpp"

#include <cmath>

namespace cleat {

using namespace detail;

namespace {

Operands infer_outputs(const Operands& operands, const SoftmaxOptions& options) {
    const DataType type = common_float_type(operands, Slot::src);
    const TensorInfo& src = operands.at(Slot::src);
    checked_axis("axis", options.axis, src.rank());
    if (!std::isfinite(options.beta) || options.beta <= 0)
        refuse("beta must be positive and finite, got {}", options.beta);
    return {{Slot::dst, dense_like(src, src.shape, type)}};
}

void build(Builder& builder, const SoftmaxOptions& options) {
    const View src = builder.operand(Slot::src);
    build_best(builder, normalization_variants(),
               {src, builder.operand(Slot::dst), checked_axis("axis", options.axis, src.info.rank()),
                options.log ? "log_softmax" : "softmax", options.beta});
}

} // namespace

const Declaration& Softmax::declaration() {
    static const Defined<Options> softmax{{
        .name = "softmax",
        .summary = "Softmax, or its logarithm, along any axis",
        .inputs = {{Slot::src, "any shape"}},
        .outputs = {{.slot = Slot::dst, .help = "the shape of src", .in_place_of = {Slot::src}}},
        .options = {{"axis", &Options::axis, "negative counts from the end"},
                    {"beta", &Options::beta, "multiplies the input; positive"},
                    {"log", &Options::log, "gives the logarithm"}},
        .variants = names_of(normalization_variants()),
        .infer = infer_outputs,
        .build = build,
    }};
    return softmax;
}

} // namespace cleat
