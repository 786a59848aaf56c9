// The product with weights that are quantized in blocks.
#pragma once

#include "kernels/gemm/matmul.hpp"

namespace cleat::detail {

const Variants<MatMul>& blockwise_matmul_variants();

/// Gives the job its `b`, which is the transpose of `weights`.
MatMul with_blocks(MatMul job, const Blocks& weights);

/// Whether cl_kernels/gemm/tensor/matmul_weights.h can dequantize them.
MaybeRejection check_codes_for_tensor_cores(const MatMul& job);

Family<MatMul> blockwise_tensor_family();

} // namespace cleat::detail
