#include <cleat/nn/softmax.hpp>

#include "helpers/declaration/definition.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/reduce/normalize.hpp"
#include "operators/checks.hpp"

#include <cmath>

namespace cleat {

using namespace detail;

namespace {

/// TFLite's: steps of 1/256 up from 0, or for logarithms steps of 1/16 down from 0.
Quantization usual_quantization(DataType type, bool log) {
    const auto [lowest, highest] = range_of(type);
    return {{log ? 16.0F / 256 : 1.0F / 256}, {static_cast<std::int32_t>(log ? highest : lowest)}};
}

Operands infer_softmax(const Operands& operands, const SoftmaxOptions& options) {
    const TensorInfo& src = operands.at(Slot::src);
    const TensorInfo result = real_valued_output(operands, usual_quantization(src.type, options.log));
    checked_axis("axis", options.axis, src.rank());
    if (!std::isfinite(options.beta) || options.beta <= 0)
        refuse("beta must be positive and finite, got {}", options.beta);
    return {{Slot::dst, dense_like(src, src.shape, result.type).quantized(result.quantization)}};
}

void build_softmax(Builder& builder, const SoftmaxOptions& options) {
    const View src = builder.operand(Slot::src);
    launch_normalization(builder, {src, builder.operand(Slot::dst), checked_axis("axis", options.axis, src.info.rank()),
                                   options.log ? "log_softmax" : "softmax", options.beta});
}

} // namespace

const Declaration& Softmax::declaration() {
    static const Defined<Options> softmax{{
        .name = "softmax",
        .summary = "Softmax, or its logarithm, along any axis",
        .types =
            "f32, f16 or bf16, in any mix. Or u8 or s8, the same in dst, which may have a quantization of its own.",
        .workspace = "None, unless a line is too long for a GPU's registers: then a few values for each segment of it.",
        .limits = "A line that is all -inf, or holds +inf or a NaN, gives NaN.",
        .inputs = {{Slot::src, "any shape"}},
        .outputs = {{.slot = Slot::dst, .help = "the shape of src", .in_place_of = {Slot::src}}},
        .options = {{"axis", &Options::axis, "negative counts from the end"},
                    {"beta", &Options::beta, "multiplies the input; positive"},
                    {"log", &Options::log, "gives the logarithm"}},
        .variants = names_of(normalization_variants()),
        .infer = infer_softmax,
        .build = build_softmax,
    }};
    return softmax;
}

} // namespace cleat
