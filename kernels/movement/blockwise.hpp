// Matrices that are quantized in blocks.
#pragma once

#include "kernels/arguments.hpp"

namespace cleat::detail {

/// The views have the shapes that cleat/blockwise.hpp gives. To be read, they must be dense, and the codes aligned.
struct Blocks {
    View codes, scales, zero_points;
    std::int64_t bits, block_size;

    [[nodiscard]] Blocks rows(std::int64_t first, std::int64_t count) const;
    /// For cl_kernels/movement/blockwise.h.
    void define(ProgramSource& program) const;
};

/// Into `[indices..., K]`, or without any into `[N, K]`. K may be less than the blocks hold.
void launch_dequantize(Builder& builder, const Blocks& src, const View& indices, const View& dst);

void launch_quantize(Builder& builder, const View& src, const Blocks& dst);

} // namespace cleat::detail
