#include <cleat/nn/rnn.hpp>

#include "helpers/declaration/definition.hpp"
#include "kernels/activation.hpp"
#include "operators/product.hpp"
#include "operators/recurrent.hpp"

namespace cleat {

using namespace detail;

namespace {

GatedUnit unit_of(const RnnOptions& options) {
    return {1, options.direction, false, options.clip, options.activations, options.math};
}

Operands infer_rnn(const Operands& operands, const RnnOptions& options) {
    return infer_gated_unit(operands, unit_of(options));
}

void build_rnn(Builder& builder, const RnnOptions& options) { build_gated_unit(builder, unit_of(options)); }

} // namespace

const Declaration& Rnn::declaration() {
    static const Defined<Options> rnn{{
        .name = "rnn",
        .summary = "A plain recurrent layer over a sequence",
        .types = "f32, f16 or bf16, the same throughout, and s32 lengths. State is f32 between steps.",
        .workspace = "The input's product for all steps, and the state. Packed weights as for gemm.",
        .limits = "G is 1. A length outside [0, T] is an error, which status reports.",
        .inputs = gated_unit_inputs(),
        .outputs = gated_unit_outputs(),
        .options = {{"direction", &Options::direction, "bidirectional makes D 2"},
                    {"clip", &Options::clip, "on what enters each activation; 0 for none"},
                    {"activations", &Options::activations, "one, or one for each direction"},
                    {"math", &Options::math, math_help}},
        .infer = infer_rnn,
        .build = build_rnn,
    }};
    return rnn;
}

} // namespace cleat
