#include <cleat/nn/gemm_lowp.hpp>

#include "helpers/declaration/definition.hpp"
#include "kernels/activation.hpp"
#include "kernels/gemm/matmul.hpp"
#include "operators/checks.hpp"
#include "operators/product.hpp"

namespace cleat {

using namespace detail;

namespace {

Operands infer_gemm_lowp(const Operands& operands, const GemmLowpOptions& options) {
    const Dims shape = product_shape(operands, false, options.trans_b);
    const auto column_axis = static_cast<std::int64_t>(operands.at(Slot::b).rank()) - (options.trans_b ? 2 : 1);
    const TensorInfo dst =
        quantized_product(operands, Slot::a, Slot::b, column_axis, options.activation, options.rounding);
    check_shape(operands, Slot::bias, {shape.back()});
    return {{Slot::dst, TensorInfo{shape, dst.type}.quantized(dst.quantization)}};
}

void build_gemm_lowp(Builder& builder, const GemmLowpOptions& options) {
    const View a = builder.operand(Slot::a);
    const View b = builder.operand(Slot::b);
    const View dst = builder.operand(Slot::dst);
    OutputStage stage =
        OutputStage::of(builder, a.info, b.info, dst.info, dst.info.shape.back(), options.activation, options.rounding);
    stage.multipliers = for_every_batch(stage.multipliers);
    launch_matmul(builder, {
                               .a = as_factor(a, false, dst),
                               .b = as_factor(with_one_zero_point(builder, b), options.trans_b, dst),
                               .bias = for_every_batch(builder.operand(Slot::bias)),
                               .dst = dst,
                               .stage = stage,
                           });
}

} // namespace

const Declaration& GemmLowp::declaration() {
    static const Defined<Options> gemm_lowp{{
        .name = "gemm_lowp",
        .summary = "Exact 8-bit matrix product, with a fused requantization",
        .types = "a and b are u8 or s8 in any mix, with an s32 bias; dst is then s32 for the sums, or u8, s8 or s16 to "
                 "requantize them.",
        .workspace = "As for gemm. Scales per column are a Persistent table. Zero points that differ by column make an "
                     "s16 copy of b. Requantizing past a K of 32768 takes partial sums on any device.",
        .limits = "An s32 dst holds its sums modulo 2^32, as in ONNX. The activation is identity, relu, relu6 or clip; "
                  "for s32, one of the first two.",
        .inputs = {{Slot::a, "[..., M, K]"},
                   {.slot = Slot::b,
                    .help = "[..., K, N], or [..., N, K] with trans_b; may be quantized along N",
                    .per_axis = true},
                   {Slot::bias, "[N], in the units of the sums", optional}},
        .outputs = {{Slot::dst, "[..., M, N]"}},
        .options = {{"trans_b", &Options::trans_b, "swaps the last two axes of b"},
                    {"rounding", &Options::rounding, "of the requantization: once as in ONNX, or twice as in TFLite"},
                    {"activation", &Options::activation, "a clamp on real values"}},
        .variants = names_of(matmul_variants()),
        .infer = infer_gemm_lowp,
        .build = build_gemm_lowp,
    }};
    return gemm_lowp;
}

} // namespace cleat
