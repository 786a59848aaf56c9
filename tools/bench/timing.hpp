#pragma once

#include <chrono>
#include <functional>
#include <vector>

namespace cleat::bench {

class Stopwatch {
public:
    [[nodiscard]] double us() const { return std::chrono::duration<double, std::micro>{Clock::now() - start_}.count(); }

private:
    using Clock = std::chrono::steady_clock;
    Clock::time_point start_ = Clock::now();
};

[[nodiscard]] double median(std::vector<double> values);
[[nodiscard]] double geometric_mean(const std::vector<double>& ratios);

/// How ours and every peer are timed: the median of several samples, each of back-to-back calls and one wait.
struct Timing {
    double sample_us; ///< About how long a sample lasts.
    int samples;

    /// The microseconds that one `call` takes, once warm. `finish` waits for the calls made so far.
    [[nodiscard]] double measure(const std::function<void()>& call, const std::function<void()>& finish) const;
};

} // namespace cleat::bench
