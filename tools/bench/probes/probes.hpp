// The rows that measure something other than speed beside the peers.
#pragma once

#include "report.hpp"

namespace cleat::bench {

struct Probe {
    std::string name;
    std::function<void(const Device&, Report&)> run;
};

/// Some take their shapes from `workloads`.
[[nodiscard]] std::vector<Probe> all_probes(std::span<const Workload> workloads);

} // namespace cleat::bench
