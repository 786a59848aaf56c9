#pragma once

#include "reference/real.hpp"

namespace cleat::test {

/// Of a tap at this distance: a triangle, or Keys's cubic. Neither is steeper than 2, or has over 8 roundings.
inline Real tap_weight(bool is_cubic, Real distance, double a = -0.75) {
    const double x = std::abs(distance.value);
    const double cubic = x < 1   ? (a + 2) * x * x * x - (a + 3) * x * x + 1
                         : x < 2 ? a * x * x * x - 5 * a * x * x + 8 * a * x - 4 * a
                                 : 0;
    return {is_cubic ? cubic : std::fmax(1 - x, 0), 2 * distance.error + 0x1p-21};
}

} // namespace cleat::test
