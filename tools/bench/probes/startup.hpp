// The time from a new Context to a built ResNet-50, each time in a new process.
#pragma once

#include "device.hpp"

#include <string>

namespace cleat::bench {

struct Startup {
    std::size_t programs;
    /// With an empty store, and the driver's own cache empty too.
    double cold_us;
    /// Of the starts that follow it: the median and the slowest.
    double warm_us, slowest_warm_us;
};

/// The subcommand by which the benchmark calls `start_once` in a new process.
inline constexpr const char* start_once_command = "start-once";

/// Throws if a warm start compiles a program, or if any network gives a wrong result.
[[nodiscard]] Startup measure_startup(const Device& device, DataType type);

/// One start with the store in `folder`, of which it tells the parent process.
void start_once(Device& device, DataType type, const std::string& folder);

} // namespace cleat::bench
