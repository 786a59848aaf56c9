#include "timing.hpp"

#include <algorithm>
#include <cmath>

namespace cleat::bench {
namespace {

/// A call so slow that its samples outlast this gets only `fewest_samples`.
constexpr double patience_us = 2e6;
constexpr int fewest_samples = 3;

} // namespace

double median(std::vector<double> values) {
    std::ranges::sort(values);
    return (values.at((values.size() - 1) / 2) + values.at(values.size() / 2)) / 2;
}

double geometric_mean(const std::vector<double>& ratios) {
    double logarithms = 0;
    for (const double ratio : ratios)
        logarithms += std::log(ratio);
    return std::exp(logarithms / static_cast<double>(ratios.size()));
}

double Timing::measure(const std::function<void()>& call, const std::function<void()>& finish) const {
    const auto sample = [&](int calls) {
        const Stopwatch watch;
        for (int i = 0; i < calls; ++i)
            call();
        finish();
        return watch.us() / calls;
    };

    sample(1); // Drivers compile and allocate on first use.
    // Finding how many calls fill a sample is the warm-up too.
    int calls = 1;
    for (int round = 0; round < 3; ++round) {
        const double us = sample(calls);
        calls = static_cast<int>(std::ceil(sample_us / us));
        if (us > patience_us / samples)
            break;
    }

    const Stopwatch watch;
    std::vector<double> times;
    while (std::ssize(times) < samples && (std::ssize(times) < fewest_samples || watch.us() < patience_us))
        times.push_back(sample(calls));
    return median(times);
}

} // namespace cleat::bench
