#include "benchmark.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <thread>

namespace cleat::bench {
namespace {

/// Each holds hundreds of megabytes.
constexpr unsigned most_problems_at_once = 8;

std::string with_peer(const std::string& row, const std::string& peer) { return fmt::format("{} ({})", row, peer); }

void check_same_bits(const Tensors& results, const Tensors& expected) {
    for (const auto& [name, tensor] : results)
        if (std::memcmp(tensor.bytes().data(), expected.at(name).bytes().data(), tensor.bytes().size()) != 0)
            throw std::runtime_error{fmt::format("two sets of the same operands differ in {}", name)};
}

} // namespace

void Benchmark::attempt(const std::string& name, const std::function<void()>& work) {
    try {
        work();
    } catch (const std::exception&) {
        report_.failure(name);
    }
}

std::optional<Peer> Benchmark::start(const std::string& name, const std::function<Peer()>& make) {
    std::optional<Peer> peer;
    attempt(name, [&] {
        try {
            report_.peer(name, peer.emplace(make()).about);
        } catch (const PeerAbsent& absent) {
            report_.peer(name, fmt::format("absent: {}", absent.what()));
        }
    });
    return peer;
}

void Benchmark::add_peer(const std::string& name, const std::function<Peer()>& make) {
    if (const std::optional<Peer> peer = start(name, make))
        peers_.emplace_back(name, *peer);
}

void Benchmark::add_provider(const std::function<Peer()>& make) { provider_ = start("provider", make); }

std::vector<std::string> Benchmark::variants_of(const Problem& problem) const {
    const auto asked_for = [&](std::string_view name) { return std::ranges::count(variants_, name) > 0; };
    std::vector<std::string> chosen;
    if (variants_.empty() || asked_for(every_variant))
        chosen.emplace_back();
    for (const std::string_view variant : problem.variants)
        if (asked_for(variant) || asked_for(every_variant))
            chosen.emplace_back(variant);
    return chosen;
}

std::optional<Rotation<Runner>> Benchmark::build(const Problem& problem, const std::string& variant) const {
    try {
        // Scratch is no operand: a runtime has one arena, as a peer has one pool.
        std::optional<Runner> first;
        return Rotation<Runner>{problem.sets, [&] {
                                    Runner runner = problem.build(device_, variant);
                                    runner.share_scratch(first ? *first : first.emplace(runner));
                                    return runner;
                                }};
    } catch (const Error& error) {
        if (variant.empty() || error.code() != ErrorCode::unsupported)
            throw;
        if (std::ranges::count(variants_, variant) > 0)
            fmt::print("{}\n", error.what());
        return std::nullopt;
    }
}

Measurement Benchmark::measure_ours(const Problem& problem, Rotation<Runner>& runners, bool wait) const {
    const double us = device_.time([&] {
        runners.next().run();
        if (wait)
            device_.queue.finish();
    });
    Measurement ours{.us = us, .results = runners.front().results()};
    for (const Runner& runner : runners.used().subspan(1))
        check_same_bits(runner.results(), ours.results);
    if (problem.check) {
        problem.check(ours.results);
    } else {
        check_ours(problem.samples, ours.results.at("dst"));
        ours.error = relative_error(problem.samples, values_at(problem.samples, ours.results.at("dst")));
    }
    return ours;
}

PeerMeasurements Benchmark::measure_peers(const Workload& workload, const Problem& problem) {
    PeerMeasurements measurements;
    for (const auto& peer : peers_)
        attempt(with_peer(workload.name, peer.first), [&] {
            if (const std::optional<Measurement> measurement = peer.second.measure(workload, problem))
                measurements.emplace(peer.first, *measurement);
        });
    return measurements;
}

PeerMeasurements Benchmark::agreeing(const std::string& row, const Problem& problem, const Measurement& ours,
                                     const PeerMeasurements& peers) {
    PeerMeasurements kept;
    for (const auto& peer : peers)
        attempt(with_peer(row, fmt::format("{}, {:.1f} us", peer.first, peer.second.us)), [&] {
            if (!peer.second.results.empty())
                problem.compare(ours.results, peer.second.results);
            kept.insert(peer);
        });
    return kept;
}

void Benchmark::compile_peers(std::span<const Workload> workloads) {
    if (variants_of({}).empty()) // A network has no variants to force.
        return;
    std::vector<Workload> networks;
    std::ranges::copy_if(workloads, std::back_inserter(networks), [&](const Workload& row) {
        return is_provider_row(row) ? provider_.has_value() : is_network(row);
    });
    std::vector<std::pair<std::string, Peer>> all = peers_;
    if (provider_)
        all.emplace_back("provider", *provider_);
    std::vector<std::pair<std::string, std::future<void>>> compilations;
    for (const auto& [name, peer] : all)
        if (peer.compile && !networks.empty())
            compilations.emplace_back(name, std::async(std::launch::async, peer.compile, std::span{networks}));
    for (auto& compilation : compilations)
        attempt(with_peer("compiling", compilation.first), [&] { compilation.second.get(); });
}

Problem Benchmark::set_up(const Workload& workload) const {
    if (is_provider_row(workload) && !provider_)
        return {};
    Problem problem = make_problem(workload);
    problem.cache_bytes = cache_bytes_;
    const std::size_t sets =
        problem.inputs.empty() ? 1 : sets_needed(cache_bytes_, problem.bytes() - problem.idle_bytes);
    problem.sets = std::min(sets, most_sets);
    problem.cached = sets > most_sets;
    if (problem.call) {
        // Nobody asks for their errors, which `build` meets again and reports.
        std::vector<std::future<Operator>> compilations;
        for (const std::string& variant : variants_of(problem))
            compilations.push_back(std::async(std::launch::async, &OperatorCall::configure, *problem.call,
                                              device_.context.with_variant(variant)));
    }
    return problem;
}

void Benchmark::run_workloads(std::span<const Workload> workloads) {
    compile_peers(workloads);
    const std::size_t at_once = std::clamp(std::thread::hardware_concurrency(), 1U, most_problems_at_once);
    while (!workloads.empty()) {
        const std::span batch = workloads.first(std::min(at_once, workloads.size()));
        std::vector<std::future<Problem>> problems;
        for (const Workload& workload : batch)
            problems.push_back(std::async(std::launch::async, [&] { return set_up(workload); }));
        // The host must be idle while a row is timed.
        std::ranges::for_each(problems, &std::future<Problem>::wait);
        for (std::size_t i = 0; i < batch.size(); ++i)
            run_workload(batch[i], std::move(problems[i]));
        workloads = workloads.subspan(batch.size());
    }
}

void Benchmark::run_workload(const Workload& workload, std::future<Problem> pending) {
    attempt(workload.name, [&] {
        const Problem problem = pending.get();
        if (is_provider_row(workload))
            return run_provider_row(workload, problem);
        if (problem.measure && !variants_of(problem).empty()) {
            if (const std::optional<Measurement> ours = problem.measure(device_))
                report_.row(workload, problem, "", *ours,
                            agreeing(workload.name, problem, *ours, measure_peers(workload, problem)));
            else
                fmt::print("{} is left out: the device has too little memory\n", workload.name);
            return;
        }
        std::optional<PeerMeasurements> peers;
        for (const std::string& variant : variants_of(problem)) {
            const std::string name = with_variant(workload.name, variant);
            attempt(name, [&] {
                std::optional<Rotation<Runner>> runners = build(problem, variant);
                if (!runners)
                    return;
                const Operator op = runners->front().op();
                if (describe_)
                    fmt::print("{}\n", op.describe());
                const Measurement ours = measure_ours(problem, *runners);
                runners.reset(); // The peers may need their memory.
                if (!peers)
                    peers = measure_peers(workload, problem);
                report_.row(workload, problem, variant, ours, agreeing(name, problem, ours, *peers));
                if (is_vision(workload) && total_size(op.workspace(), MemoryLifetime::Temporary) > 0)
                    report_.probe("arena/" + name.substr(name.find('/') + 1), measure_arena(op));
            });
        }
    });
}

void Benchmark::run_provider_row(const Workload& workload, const Problem& problem) {
    if (!provider_ || variants_of(problem).empty())
        return;
    PeerMeasurements peers;
    if (problem.measure) {
        const std::optional<Measurement> by_hand = problem.measure(device_);
        if (!by_hand)
            return fmt::print("{} is left out: the device has too little memory\n", workload.name);
        peers["sequence"] = *by_hand;
    }
    const std::optional<Measurement> ours = provider_->measure(workload, problem);
    if (!ours)
        throw std::runtime_error{"the benchmark has no ONNX model for " + workload.op};
    if (problem.build && workload.fields.at("transfers") == false) {
        Rotation<Runner> by_hand = build(problem, "").value();
        // Like a session's Run, each call waits for its result.
        peers["sequence"].us = measure_ours(problem, by_hand, true).us;
    }
    peers.merge(measure_peers(workload, problem));
    report_.row(workload, problem, "", *ours, agreeing(workload.name, problem, *ours, peers));
}

} // namespace cleat::bench
