#include "benchmark.hpp"

#include "network.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace cleat::bench {

void Benchmark::attempt(const std::string& name, const std::function<void()>& work) {
    try {
        work();
    } catch (const std::exception&) {
        report_.failure(name);
    }
}

void Benchmark::add_peer(const std::string& name, const std::function<Peer()>& make) {
    attempt(name, [&] {
        try {
            report_.peer(name, peers_.emplace_back(name, make()).second.about);
        } catch (const PeerAbsent& absent) {
            report_.peer(name, fmt::format("absent: {}", absent.what()));
        }
    });
}

std::vector<std::string> Benchmark::variants_of(const Problem& problem) const {
    const auto asked_for = [&](std::string_view name) { return std::ranges::count(variants_, name) > 0; };
    std::vector<std::string> chosen;
    if (variants_.empty() || asked_for(all_variants))
        chosen.emplace_back();
    for (const std::string_view variant : problem.variants)
        if (asked_for(variant) || asked_for(all_variants))
            chosen.emplace_back(variant);
    return chosen;
}

std::optional<double> Benchmark::time_ours(const Problem& problem, const std::string& variant) const {
    try {
        const Runner runner = problem.build(device_, variant);
        if (describe_)
            fmt::print("{}\n", runner.op().describe());
        const double us = device_.time([&] { runner.run(); });
        check_ours(problem.samples, runner.result());
        return us;
    } catch (const Error& error) {
        if (variant.empty() || error.code() != ErrorCode::unsupported)
            throw;
        if (std::ranges::count(variants_, variant) > 0)
            fmt::print("{}\n", error.what());
        return std::nullopt;
    }
}

PeerTimes Benchmark::time_peers(const Workload& workload, const Problem& problem) {
    PeerTimes times;
    for (const auto& peer : peers_)
        attempt(fmt::format("{} ({})", workload.name, peer.first), [&] {
            if (const std::optional<double> us = peer.second.measure(workload, problem))
                times[peer.first] = *us;
        });
    return times;
}

void Benchmark::run_workload(const Workload& workload) {
    if (!is_available(workload))
        return report_.unavailable(workload);
    attempt(workload.name, [&] {
        const Problem problem = make_problem(workload);
        std::optional<PeerTimes> peers;
        for (const std::string& variant : variants_of(problem))
            attempt(with_variant(workload.name, variant), [&] {
                const std::optional<double> us = time_ours(problem, variant);
                if (!us)
                    return;
                if (!peers)
                    peers = time_peers(workload, problem);
                report_.row(workload, problem, variant, *us, *peers);
            });
    });
}

void Benchmark::run_arena(const std::string& name, DataType type, std::int64_t batch) {
    attempt(name, [&] { report_.arena(name, resnet50_runner(device_, type, batch).op()); });
}

void Benchmark::run_overhead(const std::string& name, const Build& build) {
    attempt(name, [&] { report_.overhead(name, measure_overhead(device_, build(device_))); });
}

} // namespace cleat::bench
