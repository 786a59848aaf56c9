#pragma once

#include <cleat/slot.hpp>

#include <cstdint>

namespace [[gnu::visibility("default")]] cleat {

/// How a matrix `[N,K]` is quantized in blocks along its rows, as for ONNX Runtime's MatMulNBits. A weight is
/// `scale (code - zero_point)`.
///
/// - The codes are u8 `[N, blocks, block_size bits / 8]`. Of two in a byte, the first has the low bits.
/// - `scales` are floats `[N, blocks]`.
/// - `zero_points` are optional, and by default `2^(bits - 1)`. They are floats `[N, blocks]`, or u8 that are packed as
///   the codes are, with each row rounded up to whole bytes.
struct BlockwiseOptions {
    std::int64_t bits = 4;        ///< 4 or 8.
    std::int64_t block_size = 32; ///< A power of two from 16 to 256.
};

struct BlockwiseSlots {
    static constexpr Slot scales{"scales"}, zero_points{"zero_points"};
};

} // namespace cleat
