// A product's operands as tensor cores read them: in aligned chunks of 16 bytes.
#pragma once

#include "kernels/gemm/matmul.hpp"

namespace cleat::detail {

/// The product as it is after packing.
struct Packing {
    bool copies_a, copies_b;
    bool folds_window; ///< Each row of the window becomes the channels of one pixel.
    std::int64_t k;    ///< With any padding, and both parts of split factors.
};

/// Nothing if K is empty, or if B's has axes that A's does not and they are not evenly spaced.
std::optional<Packing> plan_packing(const MatMul& job);

/// Afterwards B has one axis for K, and each operand is contiguous along K or, in 16 bits, across it.
MatMul with_packed_operands(Builder& builder, MatMul job, const Packing& packing);

/// The B of such a product as `[batch..., step, N, 128 bytes]`, swizzled as in a stage, so that one copy fetches a
/// tile's step. The result has the shape of B, and strides that lead to the start of each step's line.
View arranged_in_stages(Builder& builder, const MatMul& job);

} // namespace cleat::detail
