// A product's operands as tensor cores read them: in aligned chunks of 16 bytes.
#pragma once

#include "kernels/matmul.hpp"

namespace cleat::detail {

/// The product as it is after packing.
struct Packing {
    bool copies_a, copies_b;
    std::int64_t k; ///< With any padding, and both parts of split factors.
};

/// Nothing if B's K has axes that A's does not, and they are not evenly spaced.
std::optional<Packing> plan_packing(const MatMul& job);

/// Afterwards B has one axis for K, and each operand is contiguous along K or, in 16 bits, across it.
MatMul with_packed_operands(Builder& builder, MatMul job, const Packing& packing);

} // namespace cleat::detail
