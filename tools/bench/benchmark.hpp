// Measures rows, ours beside the peers. A failure is reported and costs nothing but its own figure.
#pragma once

#include "peers/peer.hpp"
#include "report.hpp"
#include "rotation.hpp"

#include <future>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace cleat::bench {

/// As a variant's name: cleat's own choice, and then each variant that can do the row.
inline constexpr const char* every_variant = "all";

class Benchmark {
public:
    /// Without `variants`, the choice is cleat's. With `describe`, each operator's plan is printed.
    Benchmark(const Device& device, std::size_t cache_bytes, Report& report, std::vector<std::string> variants,
              bool describe)
        : device_{device}, cache_bytes_{cache_bytes}, report_{report}, variants_{std::move(variants)}, describe_{
                                                                                                           describe} {}

    void add_peer(const std::string& name, const std::function<Peer()>& make);
    /// What runs the provider rows. Without it, they are left out.
    void add_provider(const std::function<Peer()>& make);

    void run_workloads(std::span<const Workload> workloads);
    /// What `work` throws is reported as the failure of the row `name`.
    void attempt(const std::string& name, const std::function<void()>& work);

private:
    /// Reports the peer, or why there is none.
    [[nodiscard]] std::optional<Peer> start(const std::string& name, const std::function<Peer()>& make);
    [[nodiscard]] std::vector<std::string> variants_of(const Problem& problem) const;
    void compile_peers(std::span<const Workload> workloads);
    /// The row's data and references, with its programs in the context's cache. Thread-safe.
    [[nodiscard]] Problem set_up(const Workload& workload) const;
    void run_workload(const Workload& workload, std::future<Problem> pending);
    void run_provider_row(const Workload& workload, const Problem& problem);
    /// Nothing if a forced variant declines.
    [[nodiscard]] std::optional<Rotation<Runner>> build(const Problem& problem, const std::string& variant) const;
    /// With `wait`, each call waits for its result.
    [[nodiscard]] Measurement measure_ours(const Problem& problem, Rotation<Runner>& runners, bool wait = false) const;
    [[nodiscard]] PeerMeasurements measure_peers(const Workload& workload, const Problem& problem);
    /// The peers whose results do not contradict ours. Any other is a failure.
    [[nodiscard]] PeerMeasurements agreeing(const std::string& row, const Problem& problem, const Measurement& ours,
                                            const PeerMeasurements& peers);

    const Device& device_;
    std::size_t cache_bytes_;
    Report& report_;
    std::vector<std::string> variants_;
    bool describe_;
    std::vector<std::pair<std::string, Peer>> peers_;
    std::optional<Peer> provider_;
};

} // namespace cleat::bench
