// A product's operands as tensor cores read them: in aligned chunks of 16 bytes.
#pragma once

#include "kernels/gemm/matmul.hpp"

namespace cleat::detail {

/// The product as it is after packing.
struct Packing {
    bool copies_a, copies_b;
    bool folds_window;         ///< Each row of the window becomes the channels of one pixel.
    std::int64_t k;            ///< With any padding, and both parts of split factors.
    bool transposes_b = false; ///< It is contiguous across K.
};

/// Nothing if K is empty, or if B's has axes that A's does not and they are not evenly spaced.
std::optional<Packing> plan_packing(const MatMul& job);

/// Afterwards B has one axis for K, and each operand is contiguous along K or, in 16 bits, across it.
MatMul with_packed_operands(Builder& builder, MatMul job, const Packing& packing);

/// Whether tensor cores take its two types together.
bool have_one_format(const MatMul& job);

inline bool can_arrange_in_stages(const MatMul& job) { return job.batch_rank() + 3 < max_rank; }
/// It is worth it for every tile of `wgmma`, as it is done once.
inline bool stages_its_weights(const MatMul& job) { return job.b.info.constant && can_arrange_in_stages(job); }

/// Makes the B of such a product `[batch..., step, N, 128 bytes]`, swizzled and interleaved as in a stage, so that one
/// copy fetches a tile's step. It keeps its shape, with strides that lead to the start of each step's line.
void arrange_in_stages(Builder& builder, MatMul& job);

} // namespace cleat::detail
