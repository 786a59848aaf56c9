// The results: printed as they come, then summed up and saved.
#pragma once

#include "probes/overhead.hpp"
#include "probes/planning.hpp"
#include "probes/reconfigure.hpp"
#include "probes/startup.hpp"
#include "problem.hpp"

#include <filesystem>
#include <map>
#include <string>

namespace cleat::bench {

/// By the peer's name.
using PeerMeasurements = std::map<std::string, Measurement>;

/// A row's label. An empty `variant` is cleat's own choice.
[[nodiscard]] std::string with_variant(const std::string& name, const std::string& variant);

class Report {
public:
    Report(const Device& device, std::size_t cache_bytes);

    void peer(const std::string& name, const std::string& about);
    void row(const Workload& workload, const Problem& problem, const std::string& variant, const Measurement& ours,
             const PeerMeasurements& peers);
    void arena(const std::string& name, const Operator& op);
    void overhead(const std::string& name, const Overhead& overhead);
    void startup(const std::string& name, const Startup& startup);
    void reconfiguration(const std::string& name, const Reconfiguration& sweep);
    /// Of one graph, and of another like it with ten times the tensors.
    void planning(const std::string& name, const std::pair<Planning, Planning>& plans);
    /// Reports the exception that is being handled.
    void failure(const std::string& name);

    [[nodiscard]] bool failed() const { return !json_.at("failures").empty(); }
    /// The geometric mean and the lowest of the ratios in each group, and the failures.
    void print_summary() const;
    /// Writes the file whole, or leaves it as it was.
    void save(const std::filesystem::path& file) const;

private:
    /// A peer's time over ours, by the name of the row.
    using Ratios = std::map<std::string, double>;

    void print_random_quotients() const;

    nlohmann::ordered_json json_;
    /// By group and variant, then by peer.
    std::map<std::string, std::map<std::string, Ratios>> ratios_;
};

} // namespace cleat::bench
