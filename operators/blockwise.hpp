// What the operators on matrices that are quantized in blocks share.
#pragma once

#include <cleat/blockwise.hpp>

#include "helpers/declaration/definition.hpp"
#include "kernels/movement/blockwise.hpp"

namespace cleat::detail {

inline constexpr std::string_view bits_help = "of a code: 4 or 8";
inline constexpr std::string_view block_size_help = "the codes that share a scale: a power of two from 16 to 256";
inline constexpr std::string_view codes_help =
    "u8 [N,blocks,block_size bits/8]; of two codes in a byte, the first has the low bits";
inline constexpr std::string_view zero_points_help =
    "floats [N,blocks], or u8 packed as the codes are, in whole bytes for each row; by default 2^(bits-1)";

void check_block_format(const BlockwiseOptions& format);

/// Checks the codes in that slot, with their scales and zero points. Returns `[N, blocks]`.
Dims checked_blocks(const Operands& operands, Slot codes, const BlockwiseOptions& format);

/// The shape of u8 zero points for `[N, blocks]`.
Dims packed_shape(const Dims& blocks, const BlockwiseOptions& format);

/// Those operands where they lie, or else dense copies of them.
Blocks blocks_of(Builder& builder, const Arguments& operands, Slot codes, const BlockwiseOptions& format);

} // namespace cleat::detail
