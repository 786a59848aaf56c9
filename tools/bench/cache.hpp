#pragma once

#include "common/opencl.hpp"

#include <cstddef>

namespace cleat::bench {

/// The bytes of the device's last-level cache. Where nothing tells, more than it is likely to have.
[[nodiscard]] std::size_t last_level_cache(const cl::Device& device);

} // namespace cleat::bench
