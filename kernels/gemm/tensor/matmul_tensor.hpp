// The program of a kernel that stands on cl_kernels/gemm/tensor/matmul_tensor_epilogue.h.
#pragma once

#include "kernels/gemm/tensor/matmul_tensor_cost.hpp"

namespace cleat::detail {

/// With as many lanes as leave every vector of the results whole. Partial sums have rows of whole quads.
KernelConfig epilogue_config(const Builder& builder, const MatMul& job, const MmaTile& tile, bool leaves_partials);

/// `job` has its operands packed.
ProgramSource tile_program(const Device& device, const MatMul& job, const MmaTile& tile, const KernelConfig& config,
                           std::string_view file, bool leaves_partials);

} // namespace cleat::detail
