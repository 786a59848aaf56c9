// The product with weights that are quantized in blocks.
#pragma once

#include "kernels/gemm/matmul.hpp"

namespace cleat::detail {

const Variants<MatMul>& blockwise_matmul_variants();

/// `job` lacks its `b`, which is the transpose of `weights`.
void launch_blockwise_matmul(Builder& builder, MatMul job, const Blocks& weights);

} // namespace cleat::detail
