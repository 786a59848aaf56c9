#include "common/timing.hpp"

#include <algorithm>
#include <cmath>

namespace cleat::tools {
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

bool clearly_faster(std::vector<double> times, std::vector<double> others) {
    constexpr double min_gain = 1.03;
    std::ranges::sort(times, std::greater{});
    std::ranges::sort(others);
    return times.at(times.size() / 4) * min_gain < others.at(others.size() / 4);
}

Sampler::Sampler(const Timing& timing, std::function<void()> call, std::function<void()> finish)
    : call_{std::move(call)}, finish_{std::move(finish)}, rough_{sample()} { // Drivers compile on first use.
    for (int round = 0; round < 3; ++round) {
        const double us = sample();
        rough_ = std::min(rough_, us);
        calls_ = static_cast<int>(std::ceil(timing.sample_us / us));
        if (us > patience_us / timing.samples)
            break;
    }
}

double Sampler::sample() const {
    const Stopwatch watch;
    for (int i = 0; i < calls_; ++i)
        call_();
    finish_();
    return watch.us() / calls_;
}

double Timing::measure(const std::function<void()>& call, const std::function<void()>& finish) const {
    const Sampler sampler{*this, call, finish};
    const Stopwatch watch;
    std::vector<double> times;
    while (std::ssize(times) < samples && (std::ssize(times) < fewest_samples || watch.us() < patience_us))
        times.push_back(sampler.sample());
    return median(times);
}

} // namespace cleat::tools
