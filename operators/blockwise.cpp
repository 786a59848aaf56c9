#include "operators/blockwise.hpp"

#include "helpers/arithmetic.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/movement/copy.hpp"
#include "operators/checks.hpp"
#include "operators/elementwise.hpp"

#include <bit>

namespace cleat::detail {

void check_block_format(const BlockwiseOptions& format) {
    if (format.bits != 4 && format.bits != 8)
        refuse("bits must be 4 or 8, got {}", format.bits);
    if (format.block_size < 16 || format.block_size > 256 || !std::has_single_bit(to_uint(format.block_size)))
        refuse("block_size must be a power of two from 16 to 256, got {}", format.block_size);
}

Dims packed_shape(const Dims& blocks, const BlockwiseOptions& format) {
    return {blocks[0], ceil_div(blocks[1] * format.bits, 8)};
}

Dims checked_blocks(const Operands& operands, Slot codes, const BlockwiseOptions& format) {
    check_block_format(format);
    Dims blocks = followed_by(with_rank(operands, codes, 3, "[N,blocks,bytes]").shape, 2, {});
    check_type(operands, codes, DataType::u8);
    check_unquantized(operands, codes);
    check_shape(operands, codes, followed_by(blocks, 2, {format.block_size * format.bits / 8}));
    check_range("the codes in a row", blocks[1] * format.block_size, 0, max_elements);
    if (const DataType type = operands.at(BlockwiseSlots::scales).type; !is_float(type))
        refuse("scales must have the type f32, f16 or bf16, got {}", to_string(type));
    check_shape(operands, BlockwiseSlots::scales, blocks);
    if (const TensorInfo* zeros = operands.find(BlockwiseSlots::zero_points)) {
        if (!is_float(zeros->type))
            check_type(operands, BlockwiseSlots::zero_points, DataType::u8);
        check_unquantized(operands, BlockwiseSlots::zero_points);
        check_shape(operands, BlockwiseSlots::zero_points,
                    is_float(zeros->type) ? blocks : packed_shape(blocks, format));
    }
    return blocks;
}

Blocks blocks_of(Builder& builder, const Arguments& operands, Slot codes, const BlockwiseOptions& format) {
    const auto densely = [&](Slot slot, std::size_t alignment) {
        const View& view = operands[slot];
        const TensorInfo dense{view.info.shape, view.info.type};
        return !view || (same_addresses(view.info, dense) && view.info.alignment >= alignment)
                   ? view
                   : copied_to(builder, view, dense);
    };
    return {densely(codes, 16), densely(BlockwiseSlots::scales, 1), densely(BlockwiseSlots::zero_points, 1),
            format.bits, format.block_size};
}

} // namespace cleat::detail
