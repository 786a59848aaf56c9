#include <cleat/nn/gru.hpp>

#include "helpers/declaration/definition.hpp"
#include "kernels/activation.hpp"
#include "operators/product.hpp"
#include "operators/recurrent.hpp"

namespace cleat {

using namespace detail;

namespace {

GatedUnit unit_of(const GruOptions& options) {
    return {3, options.direction, options.linear_before_reset, options.clip, options.activations, options.math};
}

Operands infer_gru(const Operands& operands, const GruOptions& options) {
    return infer_gated_unit(operands, unit_of(options));
}

void build_gru(Builder& builder, const GruOptions& options) { build_gated_unit(builder, unit_of(options)); }

} // namespace

const Declaration& Gru::declaration() {
    static const Defined<Options> gru{{
        .name = "gru",
        .summary = "Gated recurrent units over a sequence",
        .types = "f32, f16 or bf16, the same throughout, and s32 lengths. State is f32 between steps.",
        .workspace = "The input's product for all steps, and the state. Packed weights as for gemm.",
        .limits = "There are G = 3 gates: z, r, h. A length outside [0, T] is an error, which status reports.",
        .inputs = gated_unit_inputs(),
        .outputs = gated_unit_outputs(),
        .options = {{"direction", &Options::direction, "bidirectional makes D 2"},
                    {"linear_before_reset", &Options::linear_before_reset,
                     "the reset gate scales the state's product, as in PyTorch"},
                    {"clip", &Options::clip, "on what enters each activation; 0 for none"},
                    {"activations", &Options::activations, "for z and r; for h"},
                    {"math", &Options::math, math_help}},
        .infer = infer_gru,
        .build = build_gru,
    }};
    return gru;
}

} // namespace cleat
