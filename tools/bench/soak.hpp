// Many threads on shared operators for a long time, with every result checked and the process's memory watched.
#pragma once

#include "problem.hpp"

namespace cleat::bench {

/// Small shapes, so that the runs are many and the host's part of them counts.
[[nodiscard]] std::vector<Workload> soak_workloads();

/// Prints its progress. Throws if a result differs by a bit from that of a lone run, or if memory grows.
void soak(const Device& device, std::span<const Workload> workloads, std::size_t runs);

} // namespace cleat::bench
