// How the benchmark and the tuner time a call: by samples, each of back-to-back calls and one wait.
#pragma once

#include <chrono>
#include <functional>
#include <vector>

namespace cleat::tools {

class Stopwatch {
public:
    [[nodiscard]] double us() const { return std::chrono::duration<double, std::micro>{Clock::now() - start_}.count(); }

private:
    using Clock = std::chrono::steady_clock;
    Clock::time_point start_ = Clock::now();
};

[[nodiscard]] double median(std::vector<double> values);
[[nodiscard]] double geometric_mean(const std::vector<double>& ratios);
/// Whether the first times are shorter by more than the scatter of both, and by enough to matter.
[[nodiscard]] bool clearly_faster(std::vector<double> times, std::vector<double> others);

struct Timing {
    double sample_us; ///< About how long a sample lasts.
    int samples;

    /// The median microseconds of one `call`, once warm. `finish` waits for the calls made so far.
    [[nodiscard]] double measure(const std::function<void()>& call, const std::function<void()>& finish) const;
};

class Sampler {
public:
    /// Warms the call up, and finds how many fill a sample.
    Sampler(const Timing& timing, std::function<void()> call, std::function<void()> finish);

    /// The microseconds of one call in the warm-up, good to within a factor of two or so.
    [[nodiscard]] double rough() const { return rough_; }
    [[nodiscard]] double sample() const;

private:
    std::function<void()> call_, finish_;
    int calls_ = 1;
    double rough_;
};

} // namespace cleat::tools
