// Smooth lines over a picture.
#pragma once

#include "common/picture/picture.hpp"

#include <array>
#include <complex>

namespace cleat::tools {

/// x and y, with whole numbers at the centres of pixels. Being complex, it turns when it is multiplied.
using Point = std::complex<double>;
using Colour = std::array<std::uint8_t, 3>;

/// A line with round ends. Any part of it may lie outside the picture.
struct Stroke {
    Point from, to;
    double width;
    Colour colour;
};

/// Paints the strokes in order. A dark rim under them all keeps them visible on any background.
[[nodiscard]] Picture paint(Picture background, std::span<const Stroke> strokes);

} // namespace cleat::tools
