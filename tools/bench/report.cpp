#include "report.hpp"

#include "commit.hpp"
#include "common/files.hpp"
#include "device.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <ranges>

namespace cleat::bench {
namespace {

using OrderedJson = nlohmann::ordered_json;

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
            {"peers", OrderedJson::object()}} {
    for (const char* list : {"rows", "probes", "failures"})
        json_[list] = OrderedJson::array();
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
    OrderedJson row{{"name", workload.name}, {"us", us}, {"peers", OrderedJson::object()}, {speed.key, speed.value}};
    if (!variant.empty())
        row["variant"] = variant;
    row["sets"] = problem.sets;
    if (problem.unaligned)
        row["unaligned"] = true;

    std::string text = fmt::format("{:>9.1f} {:>8.1f} {:<7}", us, speed.value, speed.unit);
    if (problem.cached)
        text += " (in the cache)";
    if (ours.launches > 0) {
        row["launches"] = ours.launches;
        text += fmt::format(" {} launches", ours.launches);
    }
    if (ours.memory > 0) {
        row["memory"] = ours.memory;
        text += fmt::format(" memory {:.2f}x", ours.memory);
    }
    // The other rows have too few samples.
    const bool shows_errors = workload.op == "gemm" || workload.op == "model";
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

void Report::probe(const std::string& name, const Figure& figure) {
    json_["probes"].push_back({{"name", name}, {"value", figure.value}, {"detail", figure.detail}});
    print_line(name, fmt::format("{}; {}", figure.value, figure.detail));
}

void Report::failure(const std::string& name) {
    const std::string reason = current_error();
    json_["failures"].push_back({{"name", name}, {"reason", reason}});
    print_line(name, "FAILED: " + reason);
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

    for (const OrderedJson& failure : json_.at("failures"))
        fmt::print("FAILED: {}\n", failure.at("name").get<std::string>());
}

void Report::save(const std::filesystem::path& file) const {
    const std::string text = json_.dump(1, ' ', false, OrderedJson::error_handler_t::replace) + '\n';
    tools::StagedFile{file, {std::as_bytes(std::span{text})}}.commit();
}

} // namespace cleat::bench
