// The host's side of cl_kernels/gemm/matmul_gpu.h.
#pragma once

#include "kernels/gemm/matmul_core.hpp"

namespace cleat::detail {

inline constexpr std::int64_t quad = 4;

/// Leaves B where it lies, unless it is constant and a packed copy would read faster. The layout of weights does not
/// depend on M, so that all shapes share them: where tensor cores could read them, it is theirs.
void make_b_readable(Builder& builder, MatMul& job);

ProgramSource& define_quads(ProgramSource& program, const MatMul& job, bool a_along_k);

bool multiplies_bytes(const MatMul& job);

/// The device's default, as far as it has what that needs.
Sharing sharing_for(const Device& device, const MatMul& job);

Variants<MatMul> register_matmul_variants();

} // namespace cleat::detail
