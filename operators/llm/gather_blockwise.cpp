#include <cleat/llm/gather_blockwise.hpp>

#include "helpers/tensor/layout.hpp"
#include "kernels/reduce/status.hpp"
#include "operators/blockwise.hpp"
#include "operators/checks.hpp"

namespace cleat {

using namespace detail;

namespace {

Operands infer_gather_blockwise(const Operands& operands, const BlockwiseOptions& options) {
    const Dims blocks = checked_blocks(operands, Slot::src, options);
    check_index_type(operands, Slot::indices);
    Dims shape = operands.at(Slot::indices).shape;
    if (shape.size() == max_rank)
        refuse("indices must have a rank below {}", max_rank);
    shape.push_back(blocks[1] * options.block_size);
    const DataType type = float_output(operands, GatherBlockwise::scales,
                                       {Slot::src, GatherBlockwise::zero_points, Slot::indices, Slot::status});
    return with_status({{Slot::dst, {shape, type}}}, operands);
}

void build_gather_blockwise(Builder& builder, const BlockwiseOptions& options) {
    const View indices = builder.operand(Slot::indices);
    const std::int64_t rows = builder.operand(Slot::src).info.shape[0];
    launch_status(builder, indices, {-rows, 2 * static_cast<std::uint64_t>(rows)});
    launch_dequantize(builder, blocks_of(builder, builder.operands(), Slot::src, options), indices,
                      builder.operand(Slot::dst));
}

} // namespace

const Declaration& GatherBlockwise::declaration() {
    static const Defined<Options> gather{{
        .name = "gather_blockwise",
        .summary = "Picks rows of a matrix that is quantized in blocks, such as a table of embeddings, as floats",
        .types = "scales and dst are f32, f16 or bf16, and indices s32 or s64. dst has by default the type of scales.",
        .workspace = "Copies of src, scales and zero_points unless they are dense and aligned.",
        .limits = "A negative index counts from the end. One out of range is an error, which status reports, and gives "
                  "zeros.",
        .inputs = {{Slot::src, codes_help},
                   {scales, "[N,blocks]"},
                   {zero_points, zero_points_help, optional},
                   {Slot::indices, "any shape"}},
        .outputs = {{Slot::dst, "the axes of indices, and then blocks block_size"},
                    status_slot("index out of range", "s64 [2]: the place and value of the first bad index, or -1")},
        .options = {{"bits", &Options::bits, bits_help}, {"block_size", &Options::block_size, block_size_help}},
        .infer = infer_gather_blockwise,
        .build = build_gather_blockwise,
    }};
    return gather;
}

} // namespace cleat
