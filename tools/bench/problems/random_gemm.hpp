// Products that nothing was tuned for, to show whether the rules that choose kernels hold beyond the workloads.
#pragma once

#include "common/workloads/workloads.hpp"

#include <cstdint>

namespace cleat::bench {

inline constexpr std::string_view random_gemm_family = "gemm_random";

/// A dozen shapes, each in f32 and f16. M, N and K are log-uniform, each over its range in the gemm rows of `stock`.
/// The shapes take turns to stay as drawn, and to be rounded up to multiples of 8 and of 64. One is drawn again if it
/// is there already, or if its count of operations is outside the range of those rows.
[[nodiscard]] std::vector<tools::Workload> random_gemms(const std::vector<tools::Workload>& stock, std::uint64_t seed);

} // namespace cleat::bench
