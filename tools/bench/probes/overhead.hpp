// The host time that `run` adds to the OpenCL calls it makes.
#pragma once

#include "runner.hpp"

namespace cleat::bench {

/// Medians, in microseconds a launch.
struct Overhead {
    std::size_t launches;
    double run_us;
    double raw_us;
    /// The median of the differences between neighbouring samples, which is steadier than that of the two above.
    double added_us;
};

[[nodiscard]] Overhead measure_overhead(const Device& device, const Runner& runner);

} // namespace cleat::bench
