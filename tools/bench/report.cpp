#include "report.hpp"

#include "commit.hpp"
#include "common/files.hpp"
#include "random_gemm.hpp"
#include "timing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <ranges>

namespace cleat::bench {
namespace {

using Json = nlohmann::ordered_json;

void print_line(std::string_view name, std::string_view text) {
    fmt::print("{:<40} {}\n", name, text);
    std::fflush(stdout);
}

double mean_of(const std::map<std::string, double>& ratios) {
    const auto values = std::views::values(ratios);
    return geometric_mean({values.begin(), values.end()});
}

/// Such as `1.20x (7; lowest 0.97x, gemm/tall/f32)`.
std::string summarize(const std::map<std::string, double>& ratios) {
    const double mean = mean_of(ratios);
    if (ratios.size() == 1)
        return fmt::format("{:.2f}x (1)", mean);
    const auto& [name, lowest] = *std::ranges::min_element(ratios, {}, [](const auto& entry) { return entry.second; });
    return fmt::format("{:.2f}x ({}; lowest {:.2f}x, {})", mean, ratios.size(), lowest, name);
}

struct Speed {
    double value;
    const char *key, *unit;
};

Speed speed_of(const Problem& problem, double us) {
    switch (problem.rate()) {
    case Rate::flops: return {problem.flops / us / 1e3, "gflop_per_s", "GFLOP/s"};
    case Rate::frames: return {1e6 / us, "frames_per_s", "frame/s"};
    default: return {static_cast<double>(problem.bytes()) / us / 1e3, "gb_per_s", "GB/s"};
    }
}

std::string current_error() {
    try {
        throw;
    } catch (const cl::Error& error) {
        return fmt::format("{} failed with OpenCL error {}", error.what(), error.err());
    } catch (const std::exception& error) {
        return error.what();
    }
}

} // namespace

std::string with_variant(const std::string& name, const std::string& variant) {
    return variant.empty() ? name : fmt::format("{} [{}]", name, variant);
}

Report::Report(const Device& device, std::size_t cache_bytes)
    : json_{{"commit", commit},
            {"device", tools::name_of(device.device)},
            {"kind", tools::kind_of(device.device)},
            {"driver", device.device.getInfo<CL_DRIVER_VERSION>()},
            {"tuned", device.context.tuning() != nullptr},
            {"cache_bytes", cache_bytes},
            {"peers", Json::object()}} {
    for (const char* list : {"rows", "arenas", "overheads", "startups", "reconfigurations", "plans", "failures"})
        json_[list] = Json::array();
    fmt::print("cleat {} on {}, driver {}{}\n", commit, json_["device"].get<std::string>(),
               json_["driver"].get<std::string>(), json_["tuned"].get<bool>() ? ", with a tuning file" : "");
    fmt::print("Times are in microseconds. A ratio is the peer's time over ours: above 1, ours is faster.\n"
               "An error is the root mean square of the differences from float64, over that of the results.\n");
    if (cache_bytes > 0)
        fmt::print("Calls rotate through sets of operands, to keep them out of a cache of {} MiB.\n",
                   cache_bytes >> 20);
}

void Report::peer(const std::string& name, const std::string& about) {
    json_["peers"][name] = about;
    fmt::print("  {:<11} {}\n", name, about);
    std::fflush(stdout);
}

void Report::row(const Workload& workload, const Problem& problem, const std::string& variant, const Measurement& ours,
                 const PeerMeasurements& peers) {
    const double us = ours.us;
    const Speed speed = speed_of(problem, us);
    Json row{{"name", workload.name}, {"us", us}, {"peers", Json::object()}, {speed.key, speed.value}};
    if (!variant.empty())
        row["variant"] = variant;
    row["sets"] = problem.sets;
    if (problem.unaligned)
        row["unaligned"] = true;

    std::string text = fmt::format("{:>9.1f} {:>8.1f} {:<7}", us, speed.value, speed.unit);
    if (problem.cached)
        text += " (in the cache)";
    // The other rows have too few samples.
    const bool shows_errors = workload.op == "gemm";
    if (shows_errors) {
        row["error"] = ours.error;
        text += fmt::format(" error {:.2e}", ours.error);
    }
    for (const auto& [peer, theirs] : peers) {
        row["peers"][peer] = theirs.us;
        text += fmt::format(" | {} {:.1f} {:.2f}x", peer, theirs.us, theirs.us / us);
        if (shows_errors) {
            row["peer_errors"][peer] = theirs.error;
            text += fmt::format(" error {:.2e}", theirs.error);
        }
        if (!theirs.path.empty()) {
            row["paths"][peer] = theirs.path;
            text += fmt::format(" ({})", theirs.path);
        }
        for (const std::string& group : workload.groups)
            ratios_[with_variant(problem.unaligned ? group + ", unaligned" : group, variant)][peer][workload.name] =
                theirs.us / us;
    }
    json_["rows"].push_back(row);
    print_line(with_variant(workload.name, variant), text);
}

void Report::arena(const std::string& name, const Operator& op) {
    const std::size_t arena = total_size(op.workspace(), MemoryLifetime::Temporary);
    const OperatorStats& stats = op.stats();
    json_["arenas"].push_back({{"name", name},
                               {"arena_bytes", arena},
                               {"peak_live_bytes", stats.peak_live_bytes},
                               {"intermediate_bytes", stats.intermediate_bytes}});
    if (arena == 0)
        return print_line(name, "no workspace");
    const auto megabytes = [](std::size_t bytes) { return static_cast<double>(bytes) / 1e6; };
    print_line(name, fmt::format("workspace {:.2f} MB, {:.3f}x the {:.2f} MB live at once; all intermediates {:.2f} MB",
                                 megabytes(arena), megabytes(arena) / megabytes(stats.peak_live_bytes),
                                 megabytes(stats.peak_live_bytes), megabytes(stats.intermediate_bytes)));
}

void Report::overhead(const std::string& name, const Overhead& overhead) {
    json_["overheads"].push_back({{"name", name},
                                  {"launches", overhead.launches},
                                  {"run_us", overhead.run_us},
                                  {"raw_us", overhead.raw_us},
                                  {"added_us", overhead.added_us}});
    print_line(name, fmt::format("{:.3f} added a launch: run {:.3f}, raw OpenCL {:.3f}; launches: {}",
                                 overhead.added_us, overhead.run_us, overhead.raw_us, overhead.launches));
}

void Report::startup(const std::string& name, const Startup& startup) {
    json_["startups"].push_back({{"name", name},
                                 {"programs", startup.programs},
                                 {"cold_us", startup.cold_us},
                                 {"warm_us", startup.warm_us},
                                 {"slowest_warm_us", startup.slowest_warm_us}});
    print_line(name, fmt::format("{:.1f} ms warm, at most {:.1f}; {:.0f} ms cold; programs: {}", startup.warm_us / 1e3,
                                 startup.slowest_warm_us / 1e3, startup.cold_us / 1e3, startup.programs));
}

void Report::reconfiguration(const std::string& name, const Reconfiguration& sweep) {
    json_["reconfigurations"].push_back({{"name", name},
                                         {"sizes", sweep.sizes},
                                         {"compiling", sweep.compiling},
                                         {"median_us", sweep.median_us},
                                         {"slowest_us", sweep.slowest_us},
                                         {"mean_speed", sweep.mean_speed},
                                         {"least_speed", sweep.least_speed}});
    print_line(name, fmt::format("{:.1f} for a new batch size, at most {:.1f}; runs at {:.2f} (at worst {:.2f}) of the "
                                 "best kernels, which compile at {} of {} sizes",
                                 sweep.median_us, sweep.slowest_us, sweep.mean_speed, sweep.least_speed,
                                 sweep.compiling, sweep.sizes));
}

void Report::planning(const std::string& name, const std::pair<Planning, Planning>& plans) {
    const auto& [graph, tenfold] = plans;
    json_["plans"].push_back({{"name", name},
                              {"us", graph.us},
                              {"over_peak", graph.over_peak},
                              {"tenfold_us", tenfold.us},
                              {"tenfold_over_peak", tenfold.over_peak}});
    print_line(name,
               fmt::format("{:.1f} ms, {:.3f}x the peak; ten times the tensors take {:.1f}x that, {:.3f}x the peak",
                           graph.us / 1e3, graph.over_peak, tenfold.us / graph.us, tenfold.over_peak));
}

void Report::failure(const std::string& name) {
    const std::string reason = current_error();
    json_["failures"].push_back({{"name", name}, {"reason", reason}});
    print_line(name, "FAILED: " + reason);
}

void Report::print_random_quotients() const {
    for (const auto& [group, by_peer] : ratios_) {
        if (!group.starts_with(random_gemm_family))
            continue;
        const auto stock = ratios_.find("gemm" + group.substr(random_gemm_family.size()));
        if (stock == ratios_.end())
            continue;
        std::vector<std::string> quotients;
        for (const auto& [peer, ratios] : by_peer)
            if (stock->second.contains(peer))
                quotients.push_back(fmt::format("{} {:.2f}", peer, mean_of(ratios) / mean_of(stock->second.at(peer))));
        print_line(fmt::format("{} over {}", group, stock->first), fmt::format("{}", fmt::join(quotients, " | ")));
    }
}

void Report::print_summary() const {
    if (!ratios_.empty())
        fmt::print("\nGeometric means of the ratios, with the number of rows:\n");
    for (const auto& [group, by_peer] : ratios_) {
        std::vector<std::string> means;
        for (const auto& [peer, ratios] : by_peer)
            means.push_back(fmt::format("{} {}", peer, summarize(ratios)));
        print_line(group, fmt::format("{}", fmt::join(means, " | ")));
    }
    print_random_quotients();

    for (const Json& failure : json_.at("failures"))
        fmt::print("FAILED: {}\n", failure.at("name").get<std::string>());
}

void Report::save(const std::filesystem::path& file) const {
    const std::string text = json_.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
    tools::StagedFile{file, {std::as_bytes(std::span{text})}}.commit();
}

} // namespace cleat::bench
