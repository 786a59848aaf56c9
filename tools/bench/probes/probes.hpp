// The rows that measure something other than speed beside the peers. Each throws if a result is wrong.
#pragma once

#include "problems/problem.hpp"

#include <map>

namespace cleat::bench {

/// As the terminal and the docs show it.
struct Figure {
    std::string value, detail;
};

struct Probe {
    std::string name;
    std::function<Figure(const Device&)> measure;
};

/// Some take their shapes from `workloads`.
[[nodiscard]] std::vector<Probe> all_probes(std::span<const Workload> workloads);

/// The Temporary workspace.
[[nodiscard]] Figure measure_arena(const Operator& op);
/// The host time that `run` adds to each launch.
[[nodiscard]] Figure measure_overhead(const Device& device, const Runner& runner);
/// `Sequence::build`, on chains of residual blocks whose programs are compiled already.
[[nodiscard]] Figure measure_building(const Device& device);
/// The planner, on random graphs in which the share `long_lived` of the tensors ends at any later step.
[[nodiscard]] Figure measure_planning(double long_lived);

/// The rows, by name, each with its cases: one operator in one type, on the shapes of `workloads`.
[[nodiscard]] std::map<std::string, std::vector<Workload>> reconfiguration_rows(std::span<const Workload> workloads);
/// Configures each case for batches of 1 and 64, and then for all between: in a context that may not compile, which
/// must serve them all, and in one that may.
[[nodiscard]] Figure measure_reconfiguration(const Device& device, std::span<const Workload> cases);

/// From a new Context to a built ResNet-50, each time in a new process. A warm start must compile nothing.
[[nodiscard]] Figure measure_startup(const Device& device, DataType type);
/// The subcommand by which that process calls `start_once`, with the store in `folder`.
inline constexpr const char* start_once_command = "start-once";
void start_once(Device& device, DataType type, const std::string& folder);

/// Many threads on shared operators for a long time. It prints its progress, and throws if a result differs by a bit
/// from that of a lone run, or if memory grows.
void soak(const Device& device, std::span<const Workload> workloads, std::size_t runs);

} // namespace cleat::bench
