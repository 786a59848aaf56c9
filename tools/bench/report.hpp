// The results: printed as they come, then summed up and saved.
#pragma once

#include "probes/probes.hpp"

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
    void probe(const std::string& name, const Figure& figure);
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

    nlohmann::ordered_json json_;
    /// By group and variant, then by peer.
    std::map<std::string, std::map<std::string, Ratios>> ratios_;
};

} // namespace cleat::bench
