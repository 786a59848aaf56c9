// What it costs to configure an operator again, for another batch size.
#pragma once

#include "problem.hpp"

#include <map>

namespace cleat::bench {

struct Reconfiguration {
    /// The new batch sizes of all cases, and those among them that called for a program that the context lacked.
    std::size_t sizes, compiling;
    /// Of one `configure` whose programs are there, over all the sizes.
    double median_us, slowest_us;
};

/// The rows, by name, each with its cases: one operator in one type, on the shapes of `workloads`.
[[nodiscard]] std::map<std::string, std::vector<Workload>> reconfiguration_rows(std::span<const Workload> workloads);

/// Configures each case in a context of its own for a batch of 1, and then of 2 to 64.
[[nodiscard]] Reconfiguration measure_reconfiguration(const Device& device, std::span<const Workload> cases);

} // namespace cleat::bench
