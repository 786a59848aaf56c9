// Integer gradients, in Cartesian and polar form. A NaN passes through, as in picture.hpp.
#pragma once

#include "reference/vision/picture.hpp"

#include <cleat/vision/image_gradient.hpp>
#include <cleat/vision/magnitude_phase.hpp>

namespace cleat::test {

struct Gradient {
    HostTensor x, y;
};

[[nodiscard]] Gradient gradient_of(const Picture& src, GradientKind kind, Surround surround);
/// Not yet saturated.
[[nodiscard]] HostTensor magnitude_of(const Gradient& gradient, MagnitudeNorm norm);
/// Throws for an angle so near a step that a long double cannot tell the side, which takes components beyond 2^24.
[[nodiscard]] HostTensor phase_of(const Gradient& gradient, bool signed_phase);

} // namespace cleat::test
