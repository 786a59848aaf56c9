// Tensor cores multiply stored values, and (a - za) (b - zb) is a b, less zb a, less za (b - zb). Of constant weights,
// the last term is known ahead.
#pragma once

#include "kernels/gemm/matmul.hpp"

namespace cleat::detail {

/// Whether `prepare` can make up for the zero point of A.
bool prepares_zero_point(const MatMul& job);

/// Whether the kernel must do so instead, by adding up the lines of B.
bool sums_b(const MatMul& job);

/// With that last term as its `c`.
MatMul with_zero_point_prepared(Builder& builder, MatMul job);

} // namespace cleat::detail
