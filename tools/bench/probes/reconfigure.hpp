// What it costs to configure an operator again, for another batch size.
#pragma once

#include "problem.hpp"

#include <map>

namespace cleat::bench {

struct Reconfiguration {
    /// The new batch sizes of all cases, and those among them whose best kernels need one more program.
    std::size_t sizes, compiling;
    /// Of one `configure` that compiles nothing, over all the sizes and both kinds of context.
    double median_us, slowest_us;
    /// How fast the operators of a context that may not compile run, relative to the best.
    double mean_speed, least_speed;
};

/// The rows, by name, each with its cases: one operator in one type, on the shapes of `workloads`.
[[nodiscard]] std::map<std::string, std::vector<Workload>> reconfiguration_rows(std::span<const Workload> workloads);

/// Configures each case for batches of 1 and 64, and then for all between: in a context that may not compile, which
/// must serve them all, and in one that may.
[[nodiscard]] Reconfiguration measure_reconfiguration(const Device& device, std::span<const Workload> cases);

} // namespace cleat::bench
