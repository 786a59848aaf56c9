#pragma once

#include "common/device.hpp"
#include "common/timing.hpp"
#include "host_tensor.hpp"

#include <functional>

namespace cleat::bench {

using tools::geometric_mean;
using tools::median;
using tools::Stopwatch;
using tools::Timing;

/// The device under test, with the one queue that ours and the OpenCL peers share.
struct Device : tools::Runtime {
    explicit Device(const cl::Device& chosen);

    /// As `cleat devices` gives it.
    [[nodiscard]] std::size_t number() const;

    /// A buffer full of 0xFF, which is NaN in both float types.
    [[nodiscard]] cl::Buffer poisoned(std::size_t bytes) const;
    /// Unlike `upload`, it makes sure that the bytes are on the device before it returns.
    [[nodiscard]] cl::Buffer write(const HostTensor& tensor) const;
    [[nodiscard]] HostTensor read(const cl::Buffer& buffer, const TensorInfo& info) const;
    /// The microseconds that the work of one `enqueue` takes.
    [[nodiscard]] double time(const std::function<void()>& enqueue) const;

    cl::CommandQueue queue;
    bool is_cpu;
    /// Compute units: on a CPU, the threads that peers get too.
    unsigned cores;
    Timing timing;
};

/// The bytes of the device's last-level cache. Where nothing tells, more than it is likely to have.
[[nodiscard]] std::size_t last_level_cache(const cl::Device& device);

} // namespace cleat::bench
