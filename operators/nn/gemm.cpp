#include <cleat/nn/gemm.hpp>

#include "helpers/declaration/definition.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/activation.hpp"
#include "kernels/gemm/matmul_producer.hpp"
#include "operators/checks.hpp"
#include "operators/product.hpp"

#include <cmath>

namespace cleat {

using namespace detail;

namespace {

Operands infer_gemm(const Operands& operands, const GemmOptions& options) {
    checked_choice("math", options.math);
    const DataType type = float_output(operands, Slot::a);
    check_activation(options.activation);
    if (!std::isfinite(options.alpha) || !std::isfinite(options.beta))
        refuse("alpha and beta must be finite, got {} and {}", options.alpha, options.beta);
    const Dims shape = product_shape(operands, options.trans_a, options.trans_b);
    if (const TensorInfo* c = operands.find(Slot::c); c != nullptr && broadcast_shapes(c->shape, shape) != shape)
        refuse("c must broadcast to {}, got {}", to_string(shape), to_string(c->shape));
    return {{Slot::dst, {shape, type}}};
}

void build_gemm(Builder& builder, const GemmOptions& options) {
    const View dst = builder.operand(Slot::dst);
    const View c = options.beta != 0 ? builder.operand(Slot::c) : View{};
    MatMul job{
        .a = as_factor(builder.operand(Slot::a), options.trans_a, dst),
        .b = as_factor(builder.operand(Slot::b), options.trans_b, dst),
        .c = c.as(broadcast_to(c.info, dst.info.shape)),
        .dst = dst,
        .alpha = options.alpha,
        .beta = options.beta,
        .stage = OutputStage::of(builder, options.activation),
        .math = options.math,
        .producer = producer_of(builder.fusion().producer),
    };
    if (const View& weights = builder.fusion().gate[Slot::b]) {
        MatMul gate = gate_of(builder, job);
        gate.b = as_factor(weights, options.trans_b, dst);
        job.gate = std::make_shared<const MatMul>(gate);
    }
    take_addends(job);
    launch_matmul(builder, job, gemm_variants());
}

} // namespace

const Declaration& Gemm::declaration() {
    static const Defined<Options> gemm{{
        .name = "gemm",
        .summary = "Matrix product: activation(alpha a b + beta c), with broadcast batch axes",
        .types = any_floats,
        .workspace =
            "Partial sums when a GPU splits K. A packed copy of b on a CPU, and on a GPU if its layout is slow or "
            "tensor cores gain by it; Persistent if it is constant. For tensor cores, a copy of a as well unless "
            "its rows are aligned multiples of 16 bytes and math is not split.",
        .inputs = {{Slot::a, "[..., M, K], or [..., K, M] with trans_a"},
                   {Slot::b, "[..., K, N], or [..., N, K] with trans_b"},
                   {Slot::c, "broadcasts to dst", optional}},
        .outputs = {{.slot = Slot::dst, .help = "[..., M, N]", .in_place_of = {Slot::c}}},
        .options = {{"alpha", &Options::alpha, "scales the product"},
                    {"beta", &Options::beta, "scales c; at 0, c is not read"},
                    {"trans_a", &Options::trans_a, "swaps the last two axes of a"},
                    {"trans_b", &Options::trans_b, "swaps the last two axes of b"},
                    {"activation", &Options::activation, "applied last; any kind of unary"},
                    {"math", &Options::math, math_help}},
        .variants = names_of(gemm_variants()),
        .infer = infer_gemm,
        .build = build_gemm,
    }};
    return gemm;
}

} // namespace cleat
