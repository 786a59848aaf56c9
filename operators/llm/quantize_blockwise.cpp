#include <cleat/llm/quantize_blockwise.hpp>

#include "helpers/arithmetic.hpp"
#include "helpers/tensor/layout.hpp"
#include "operators/blockwise.hpp"
#include "operators/checks.hpp"

namespace cleat {

using namespace detail;

namespace {

Operands infer_quantize_blockwise(const Operands& operands, const BlockwiseOptions& options) {
    check_block_format(options);
    common_float_type(operands, Slot::src, {Slot::dst, QuantizeBlockwise::scales, QuantizeBlockwise::zero_points});
    const TensorInfo& src = with_rank(operands, Slot::src, 2, "[N,K]");
    const TensorInfo* scales = operands.find(QuantizeBlockwise::scales);
    const Dims blocks{src.shape[0], ceil_div(src.shape[1], options.block_size)};
    return {
        {Slot::dst, {followed_by(blocks, 2, {options.block_size * options.bits / 8}), DataType::u8}},
        {QuantizeBlockwise::scales, {blocks, scales != nullptr && is_float(scales->type) ? scales->type : src.type}},
        {QuantizeBlockwise::zero_points, {packed_shape(blocks, options), DataType::u8}}};
}

void build_quantize_blockwise(Builder& builder, const BlockwiseOptions& options) {
    launch_quantize(builder, builder.operand(Slot::src),
                    {builder.operand(Slot::dst), builder.operand(QuantizeBlockwise::scales),
                     builder.operand(QuantizeBlockwise::zero_points), options.bits, options.block_size});
}

} // namespace

const Declaration& QuantizeBlockwise::declaration() {
    static const Defined<Options> quantize{{
        .name = "quantize_blockwise",
        .summary = "Quantizes the rows of a matrix in blocks, for gemm_blockwise and gather_blockwise",
        .types = "src and scales are f32, f16 or bf16; scales has by default the type of src.",
        .limits =
            "Each code is the nearest for the scale as it is stored. Without zero_points, the lowest code stands for "
            "the element of a block that has the greatest magnitude; with them, the codes span its range and 0. A "
            "block with a NaN or an infinity has a NaN for its scale.",
        .inputs = {{Slot::src, "[N,K]; the last block is padded with zeros"}},
        .outputs = {{Slot::dst, codes_help},
                    {scales, "[N,blocks]"},
                    {zero_points, "u8, packed as the codes are, in whole bytes for each row", optional}},
        .options = {{"bits", &Options::bits, bits_help}, {"block_size", &Options::block_size, block_size_help}},
        .infer = infer_quantize_blockwise,
        .build = build_quantize_blockwise,
    }};
    return quantize;
}

} // namespace cleat
