// The memory planner's time, on random graphs.
#pragma once

#include <cstddef>

namespace cleat::bench {

struct Planning {
    double us;
    /// The arena's size over the most that is live at once.
    double over_peak;
};

/// Each step makes one tensor. Most live for a few steps and a tenth for dozens, as skip connections do; but the share
/// `long_lived` ends at any later step. Throws if two tensors that are live at once overlap.
[[nodiscard]] Planning measure_planning(std::size_t tensors, double long_lived);

} // namespace cleat::bench
