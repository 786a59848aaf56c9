#pragma once

#include "problem.hpp"

namespace cleat::bench {

/// `gemm`, or in s8 `gemm_lowp`, with enough samples to measure its error.
[[nodiscard]] Problem gemm_problem(const Workload& workload);

} // namespace cleat::bench
