#include "reference/vision/gradient.hpp"

#include <fmt/core.h>

#include <limits>
#include <numbers>
#include <stdexcept>

namespace cleat::test {
namespace {

double rounded_length(std::int64_t x, std::int64_t y) {
    const auto square = static_cast<std::uint64_t>(x * x) + static_cast<std::uint64_t>(y * y);
    // The answer is the least n with square < (n + 1/2)^2.
    auto n = static_cast<std::uint64_t>(std::sqrt(static_cast<double>(square)));
    while (square > n * n + n)
        ++n;
    return static_cast<double>(n);
}

double phase(std::int64_t x, std::int64_t y, bool signed_phase) {
    using Wide = long double;
    Wide half_turns = std::atan2(static_cast<Wide>(y), static_cast<Wide>(x)) / std::numbers::pi_v<Wide>;
    // No other step has a rational tangent, so no other can be hit exactly.
    const bool on_octant = x == 0 || y == 0 || std::abs(x) == std::abs(y);
    if (on_octant)
        half_turns = std::round(4 * half_turns) / 4;
    if (half_turns < 0)
        half_turns += signed_phase ? 2 : 1;
    const Wide steps = signed_phase ? 128 * half_turns + 0.5L : 180 * half_turns;
    if (!on_octant && std::abs(steps - std::round(steps)) < 1024 * std::numeric_limits<Wide>::epsilon())
        throw std::logic_error{fmt::format("the reference cannot settle the phase of ({}, {})", x, y)};
    return static_cast<double>(static_cast<int>(steps) % 256);
}

template <class Function>
HostTensor map(const Gradient& gradient, Function function) {
    HostTensor result{.shape = gradient.x.shape, .values = {}};
    for (std::size_t i = 0; i < gradient.x.values.size(); ++i) {
        const double x = gradient.x.values[i], y = gradient.y.values[i];
        result.values.push_back(std::isnan(x + y) ? x + y : function(std::llround(x), std::llround(y)));
    }
    return result;
}

} // namespace

Gradient gradient_of(const Picture& src, GradientKind kind, Surround surround) {
    const std::int64_t side = kind == GradientKind::scharr ? 3 : 0, middle = kind == GradientKind::scharr ? 10 : 1;
    return {correlate(src, {-side, 0, side, -middle, 0, middle, -side, 0, side}, {3, 3}, surround),
            correlate(src, {-side, -middle, -side, 0, 0, 0, side, middle, side}, {3, 3}, surround)};
}

HostTensor magnitude_of(const Gradient& gradient, MagnitudeNorm norm) {
    return map(gradient, [norm](std::int64_t x, std::int64_t y) {
        return norm == MagnitudeNorm::l2 ? rounded_length(x, y) : static_cast<double>(std::abs(x) + std::abs(y));
    });
}

HostTensor phase_of(const Gradient& gradient, bool signed_phase) {
    return map(gradient, [signed_phase](std::int64_t x, std::int64_t y) { return phase(x, y, signed_phase); });
}

} // namespace cleat::test
