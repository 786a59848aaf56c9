#include "probes/probes.hpp"

#include <cleat/planner.hpp>
#include <fmt/core.h>

#include <cmath>
#include <map>
#include <random>
#include <stdexcept>

namespace cleat::bench {
namespace {

constexpr int samples = 5;

/// In the order of their first steps, with sizes from a kilobyte to 16 megabytes.
std::vector<LiveRange> random_graph(std::size_t tensors, double long_lived) {
    std::mt19937_64 random{tensors};
    const auto happens = [&](double chance) { return std::bernoulli_distribution{chance}(random); };
    std::vector<LiveRange> ranges;
    for (std::size_t step = 0; step < tensors; ++step) {
        const std::size_t longest = happens(long_lived) ? tensors - step : happens(0.1) ? 100 : 3;
        const auto size = static_cast<std::size_t>(std::exp2(std::uniform_real_distribution<>{10, 24}(random)));
        ranges.push_back({size, step, step + std::uniform_int_distribution<std::size_t>{1, longest}(random)});
    }
    return ranges;
}

void check_plan(const std::vector<LiveRange>& ranges, const MemoryPlan& plan) {
    std::map<std::size_t, std::size_t> live;       // From a tensor's first byte to its end.
    std::multimap<std::size_t, std::size_t> dying; // From its last step to its first byte.
    for (std::size_t i = 0; i < ranges.size(); ++i) {
        for (; !dying.empty() && dying.begin()->first < ranges[i].first; dying.erase(dying.begin()))
            live.erase(dying.begin()->second);

        const std::size_t begin = plan.placements.at(i).offset, end = begin + ranges[i].size;
        const auto above = live.lower_bound(end);
        if (above != live.begin() && std::prev(above)->second > begin)
            throw std::runtime_error{fmt::format("tensor {} overlaps another that is live", i)};
        if (plan.placements[i].blob != 0 || end > plan.blobs.at(0) || begin % ranges[i].alignment != 0)
            throw std::runtime_error{fmt::format("tensor {} is misaligned or outside the arena", i)};
        live.emplace(begin, end);
        dying.emplace(ranges[i].last, begin);
    }
}

/// Milliseconds, and the arena's size over the most that is live at once.
std::pair<double, double> time_planning(std::size_t tensors, double long_lived) {
    const std::vector<LiveRange> ranges = random_graph(tensors, long_lived);
    MemoryPlan plan;
    std::vector<double> us;
    for (int sample = 0; sample < samples; ++sample) {
        const Stopwatch watch;
        plan = plan_memory(ranges);
        us.push_back(watch.us());
    }
    check_plan(ranges, plan);
    return {median(us) / 1e3, static_cast<double>(plan.blobs.at(0)) / static_cast<double>(peak_live_bytes(ranges))};
}

} // namespace

Figure measure_planning(double long_lived) {
    const auto [ms, arena] = time_planning(10'000, long_lived);
    const auto [tenfold_ms, tenfold_arena] = time_planning(100'000, long_lived);
    return {fmt::format("{:.1f} ms", ms), fmt::format("{:.1f}× that for 100,000; arenas {:.2f} and {:.2f} of the peak",
                                                      tenfold_ms / ms, arena, tenfold_arena)};
}

} // namespace cleat::bench
