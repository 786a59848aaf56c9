#include <cleat/llm/gemm_blockwise.hpp>

#include "helpers/arithmetic.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/activation.hpp"
#include "kernels/gemm/matmul_blockwise.hpp"
#include "kernels/gemm/matmul_producer.hpp"
#include "operators/blockwise.hpp"
#include "operators/checks.hpp"

namespace cleat {

using namespace detail;

namespace {

Operands infer_gemm_blockwise(const Operands& operands, const GemmBlockwiseOptions& options) {
    const DataType type = float_output(operands, Slot::a, {Slot::b, GemmBlockwise::scales, GemmBlockwise::zero_points});
    check_activation(options.activation);
    const Dims blocks = checked_blocks(operands, Slot::b, {options.bits, options.block_size});
    Dims shape = operands.at(Slot::a).shape;
    if (shape.size() < 2)
        refuse("a must have a rank of at least 2, got {}", to_string(shape));
    if (ceil_div(shape.back(), options.block_size) != blocks[1])
        refuse("b must have {} blocks in a row to match the {} columns of a, got {}",
               ceil_div(shape.back(), options.block_size), shape.back(), blocks[1]);
    shape.back() = blocks[0];
    if (const TensorInfo* c = operands.find(Slot::c); c != nullptr && broadcast_shapes(c->shape, shape) != shape)
        refuse("c must broadcast to {}, got {}", to_string(shape), to_string(c->shape));
    return {{Slot::dst, {shape, type}}};
}

void build_gemm_blockwise(Builder& builder, const GemmBlockwiseOptions& options) {
    const View dst = builder.operand(Slot::dst), c = builder.operand(Slot::c);
    MatMul job{
        .a = builder.operand(Slot::a),
        .b = {},
        .c = c.as(broadcast_to(c.info, dst.info.shape)),
        .dst = dst,
        .stage = OutputStage::of(builder, options.activation),
        .producer = producer_of(builder.fusion().producer),
    };
    const BlockwiseOptions format{options.bits, options.block_size};
    if (const Arguments& gate = builder.fusion().gate; !gate.empty())
        job.gate = std::make_shared<const MatMul>(
            with_blocks(gate_of(builder, job), blocks_of(builder, gate, Slot::b, format)));
    take_addends(job);
    launch_matmul(builder, with_blocks(job, blocks_of(builder, builder.operands(), Slot::b, format)),
                  blockwise_matmul_variants());
}

} // namespace

const Declaration& GemmBlockwise::declaration() {
    static const Defined<Options> gemm{{
        .name = "gemm_blockwise",
        .summary = "Product with weights of 4 or 8 bits, quantized in blocks: activation(a b^T + c)",
        .types = "a, c and dst are f32, f16 or bf16, in any mix if the type of dst is given. scales is any of those.",
        .workspace = "Copies of b, scales and zero_points unless they are dense and aligned. For many rows, up to 2^24 "
                     "weights in the type of a, and what gemm needs for those.",
        .limits = "A weight is scale (code - zero_point), and may be rounded to the type of a. Sums are f32.",
        .inputs = {{Slot::a, "[..., M, K]; the last block may reach past K"},
                   {Slot::b, codes_help},
                   {scales, "[N,blocks]"},
                   {zero_points, zero_points_help, optional},
                   {Slot::c, "broadcasts to dst", optional}},
        .outputs = {{.slot = Slot::dst, .help = "[..., M, N]", .in_place_of = {Slot::c}}},
        .options = {{"bits", &Options::bits, bits_help},
                    {"block_size", &Options::block_size, block_size_help},
                    {"activation", &Options::activation, "applied last; any kind of unary"}},
        .variants = names_of(blockwise_matmul_variants()),
        .infer = infer_gemm_blockwise,
        .build = build_gemm_blockwise,
    }};
    return gemm;
}

} // namespace cleat
