#pragma once

#include "cl_kernels/args/common.h"

#include <cstdint>

namespace cleat::detail {

/// A window sliding over an image, already checked.
struct Window {
    WindowAxis y, x;
};

/// Along one axis, convolutions of the same images whose results take turns in dst, as in a transposed convolution.
struct PhaseAxis {
    std::int64_t count = 1;
    std::int64_t shift = 0; ///< How many pixels further on each has its windows than the one before.
};

struct Phases {
    PhaseAxis y, x;

    [[nodiscard]] std::int64_t count() const { return y.count * x.count; }
    [[nodiscard]] bool shift() const { return y.shift != 0 || x.shift != 0; }
};

} // namespace cleat::detail
