#include "command/canvas.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace cleat::tools {
namespace {

constexpr double rim = 1, rim_opacity = 0.6;

double distance_to(const Stroke& stroke, Point point) {
    const Point along = stroke.to - stroke.from, offset = point - stroke.from;
    const double fraction = along == Point{} ? 0 : std::clamp((offset / along).real(), 0.0, 1.0);
    return std::abs(offset - fraction * along);
}

/// The first pixel of an axis that is within `reach` of the span between `a` and `b`, and the one after the last.
std::pair<int, int> pixels_near(double a, double b, double reach, int size) {
    const auto clipped = [&](double position) { return static_cast<int>(std::clamp<double>(position, 0, size)); };
    return {clipped(std::ceil(std::min(a, b) - reach)), clipped(std::max(a, b) + reach + 1)};
}

/// Where the stroke's line is at height `y`, or its nearer end.
double x_at(const Stroke& stroke, double y) {
    const Point along = stroke.to - stroke.from;
    return stroke.from.real() + along.real() * std::clamp((y - stroke.from.imag()) / along.imag(), 0.0, 1.0);
}

void blend(Picture& picture, const Stroke& stroke, double opacity) {
    if (!std::isfinite(std::norm(stroke.to - stroke.from)))
        return;
    const double reach = (stroke.width + 1) / 2; // Coverage fades over the last pixel.
    const bool level = stroke.from.imag() == stroke.to.imag();
    const auto [top, bottom] = pixels_near(stroke.from.imag(), stroke.to.imag(), reach, picture.height);
    for (int y = top; y < bottom; ++y) {
        const auto [left, right] =
            pixels_near(level ? stroke.from.real() : x_at(stroke, y - reach),
                        level ? stroke.to.real() : x_at(stroke, y + reach), reach, picture.width);
        for (int x = left; x < right; ++x) {
            const double cover = opacity * std::clamp(reach - distance_to(stroke, Point(x, y)), 0.0, 1.0);
            std::uint8_t* pixel = &picture.samples[(static_cast<std::size_t>(y) * picture.width + x) * 3];
            for (std::size_t i = 0; i < stroke.colour.size(); ++i)
                pixel[i] = static_cast<std::uint8_t>(std::lround(std::lerp(pixel[i], stroke.colour[i], cover)));
        }
    }
}

} // namespace

Picture paint(Picture background, std::span<const Stroke> strokes) {
    Picture picture = to_colour(std::move(background));
    for (const Stroke& stroke : strokes)
        blend(picture, {stroke.from, stroke.to, stroke.width + 2 * rim, Colour{}}, rim_opacity);
    for (const Stroke& stroke : strokes)
        blend(picture, stroke, 1);
    return picture;
}

} // namespace cleat::tools
