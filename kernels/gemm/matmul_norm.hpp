// The host's side of cl_kernels/gemm/matmul_norm.h.
#pragma once

#include "kernels/gemm/matmul_core.hpp"

namespace cleat::detail {

/// Whether the job has a norm that its own launch can do, and had better.
bool can_share_launch_with_norm(const Device& device, const MatMul& job, const KernelConfig& config);

/// What is left of the job once its norm, if any, has had a launch of its own.
MatMul with_norm_launched(Builder& builder, MatMul job);

/// Adds the norm, if any, to the product's program and call.
void bind_norm(ProgramSource& program, KernelCall& call, const MatMul& job, const KernelConfig& config);

} // namespace cleat::detail
