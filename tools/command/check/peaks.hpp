// The most that a device does, as two kernels that do nothing else measure it.
#pragma once

#include "common/device.hpp"

namespace cleat::tools {

struct Peaks {
    /// Of a copy: those read and those written.
    double bytes_per_us = 0;
    /// In f32. A multiply-add counts as two.
    double flops_per_us = 0;
};

[[nodiscard]] Peaks measure_peaks(const Runtime& runtime);

} // namespace cleat::tools
