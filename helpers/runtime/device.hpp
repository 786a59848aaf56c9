#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace cleat::detail {

/// What the choice of kernels needs to know of a device.
struct Device {
    std::string name;
    bool is_cpu = false;
    /// Also true of a simulator, which is given a GPU's kernels.
    bool runs_on_cpu = false;
    /// NVIDIA's major compute capability: 8 for Ampere, 9 for Hopper. 0 for other devices, and under other drivers.
    unsigned generation = 0;
    /// Whether a work-group that has started is sure to go on while others spin. OpenCL itself promises no such thing.
    bool has_forward_progress = false;
    /// Two ways round a driver's faults, which cl_kernels/common.h explains.
    bool groups_along_z = false;
    bool avoids_forced_inlining = false;
    /// Older llvmpipe ends a work-item's loops after 65,535 turns, which the kernels for CPUs soon take.
    bool cuts_loops_short = false;
    std::int64_t compute_units = 1;
    std::int64_t native_float_lanes = 1;
    std::size_t max_group_size = 1;
    std::size_t local_memory = 0;
    std::size_t max_allocation = 0;
};

} // namespace cleat::detail
