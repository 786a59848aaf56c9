#pragma once

#include "problem.hpp"

namespace cleat::bench {

/// `gemm`, or in s8 `gemm_lowp`, with enough samples to measure its error.
[[nodiscard]] Problem gemm_problem(const nlohmann::json& fields, DataType type);

} // namespace cleat::bench
