#include "reference/vision/tracker.hpp"

#include "random/random.hpp"
#include "reference/vision/gradient.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>

namespace cleat::test {
namespace {

struct Point {
    double x = 0, y = 0;

    Point operator+(Point other) const { return {x + other.x, y + other.y}; }
    Point operator*(double factor) const { return {x * factor, y * factor}; }
    [[nodiscard]] bool is_within(double limit) const { return std::abs(x) < limit && std::abs(y) < limit; }
};

/// In pixels: one unit of a sample, a 32nd of a grey level, on a slope of 8 levels a pixel.
constexpr double least_tolerance = 1.0 / 256;
/// A search that would need more is chaotic.
constexpr double most_tolerance = 1.0 / 16;
/// The tolerance is this many times the furthest that a shaken search strays.
constexpr double safety = 4;

/// Stands in for the rounding of f32, with a wide margin. Without dice it changes nothing.
struct Shaker {
    std::optional<Random> dice;
    /// Added to the limits on a step that end a search, so that a near thing goes both ways.
    double haste = 0;

    /// Two steps of a bilinear weight, or 8 ulp of a coordinate under 256. A coarse binary fraction is exact.
    double position(double x) { return !dice || std::fmod(x, 0x1p-7) == 0 ? x : x + dice->uniform(-0x1p-13, 0x1p-13); }
    Point position(Point point) { return {position(point.x), position(point.y)}; }
    /// 8 ulp, for the cancellation in an ill-conditioned system.
    double sum(double x) { return dice ? x * (1 + dice->uniform(-0x1p-20, 0x1p-20)) : x; }
};

using Patch = std::vector<double>;

double scaled_dot(const Patch& a, const Patch& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0) * 0x1p-20;
}

/// In grey levels.
double mean_difference(const Patch& a, const Patch& b) {
    const auto distance = [](double x, double y) { return std::abs(x - y); };
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0, std::plus{}, distance) / 32 /
           static_cast<double>(a.size());
}

class Level {
public:
    Level(const Picture& old_picture, const Picture& new_picture, const OpticalFlowOptions& options)
        : options_{options}, window_{options.window}, old_{old_picture}, new_{new_picture},
          gradient_{gradient_of(old_picture, GradientKind::scharr, {options.border})} {}

    [[nodiscard]] Patch old_patch(Point centre) const { return sample(old_, {options_.border}, centre, 32); }
    [[nodiscard]] Patch new_patch(Point centre) const { return sample(new_, {options_.border}, centre, 32); }

    /// Moves `guess` toward where `point` went. False if the search fails.
    bool search(Point point, Point& guess, Shaker& shaker) const {
        if (!has_room(point, 1))
            return false;
        point = shaker.position(point);
        const Patch before = old_patch(point);
        const Patch gx = sample(gradient_.x, {Border::constant}, point, 1);
        const Patch gy = sample(gradient_.y, {Border::constant}, point, 1);
        const double a = shaker.sum(scaled_dot(gx, gx)), b = shaker.sum(scaled_dot(gx, gy));
        const double c = shaker.sum(scaled_dot(gy, gy)), determinant = a * c - b * b;
        const double texture = (a + c - std::hypot(a - c, 2 * b)) / (2 * static_cast<double>(before.size()));
        if (texture < 1e-4 || determinant < 0x1p-23)
            return false;

        const std::int64_t most = options_.termination == Termination::epsilon ? 1000 : options_.iterations;
        Point previous;
        for (std::int64_t iteration = 0; iteration < most; ++iteration) {
            if (!has_room(guess, 0))
                return false;
            Patch change = new_patch(guess);
            std::ranges::transform(change, before, change.begin(), std::minus{});
            const double u = scaled_dot(change, gx), v = scaled_dot(change, gy);
            const Point step = shaker.position(Point{b * v - c * u, b * u - a * v} * (1 / determinant));
            guess = shaker.position(guess + step);
            if (options_.termination != Termination::iterations &&
                std::hypot(step.x, step.y) <= options_.epsilon + shaker.haste)
                break;
            if (iteration > 0 && (step + previous).is_within(0.01 + shaker.haste)) {
                guess = guess + step * -0.5;
                break;
            }
            previous = step;
        }
        return true;
    }

    [[nodiscard]] bool may_end_at(Point end) const {
        return end.x >= 0 && end.x <= static_cast<double>(new_.shape[1] - 1) && end.y >= 0 &&
               end.y <= static_cast<double>(new_.shape[0] - 1) && has_room(end, 0);
    }

private:
    [[nodiscard]] Point corner_of(Point centre) const {
        return centre + Point{static_cast<double>(window_.width - 1), static_cast<double>(window_.height - 1)} * -0.5;
    }

    /// `margin` counts only under an undefined border.
    [[nodiscard]] bool has_room(Point centre, std::int64_t margin) const {
        const auto fits = [&](double corner, std::int64_t window, std::int64_t size) {
            const bool inside_only = options_.border == Border::undefined;
            return corner >= static_cast<double>(inside_only ? margin : -window) &&
                   corner < static_cast<double>(inside_only ? size - window - 1 - margin : size);
        };
        const Point corner = corner_of(centre);
        return fits(corner.x, window_.width, old_.shape[1]) && fits(corner.y, window_.height, old_.shape[0]);
    }

    /// The window round `centre`, times `gain` and rounded, with weights in 14 bits.
    [[nodiscard]] Patch sample(const Picture& picture, Surround surround, Point centre, double gain) const {
        constexpr double one = 0x1p14;
        const Point corner = corner_of(centre);
        const double right = corner.x - std::floor(corner.x), down = corner.y - std::floor(corner.y);
        const double w00 = std::nearbyint((1 - right) * (1 - down) * one),
                     w01 = std::nearbyint(right * (1 - down) * one);
        const double w10 = std::nearbyint((1 - right) * down * one), w11 = one - w00 - w01 - w10;
        const std::int64_t top = std::llround(corner.y - down), left = std::llround(corner.x - right);
        Patch patch;
        for (std::int64_t y = top; y < top + window_.height; ++y)
            for (std::int64_t x = left; x < left + window_.width; ++x) {
                const double sum = w00 * surround.at(picture, y, x) + w01 * surround.at(picture, y, x + 1) +
                                   w10 * surround.at(picture, y + 1, x) + w11 * surround.at(picture, y + 1, x + 1);
                patch.push_back(std::floor(sum * gain / one + 0.5));
            }
        return patch;
    }

    OpticalFlowOptions options_;
    Size window_;
    Picture old_, new_;
    Gradient gradient_;
};

struct Outcome {
    Point end;
    bool found = false;
};

Outcome descend(const std::vector<Level>& levels, Point point, Point estimate, Shaker shaker) {
    Outcome outcome{estimate};
    for (int level = static_cast<int>(levels.size()) - 1; level >= 0; --level) {
        const double scale = std::ldexp(1, -level);
        Point guess = outcome.end * scale;
        outcome.found = levels[level].search(point * scale, guess, shaker);
        outcome.end = guess * (1 / scale);
    }
    return outcome;
}

std::array<Point, 4> corners_round(Point centre, double reach) {
    return {centre + Point{-reach, -reach}, centre + Point{-reach, reach}, centre + Point{reach, -reach},
            centre + Point{reach, reach}};
}

/// It strays no further than the new window does, as its centre moves within the tolerance.
Real error_at(const Level& level, Point point, Point end, double tolerance) {
    const Patch after = level.new_patch(end);
    double bound = 0;
    for (const Point corner : corners_round(end, tolerance))
        if (level.may_end_at(corner))
            bound = std::max(bound, mean_difference(after, level.new_patch(corner)));
    const double error = mean_difference(level.old_patch(point), after);
    return Real{error, bound} / 1; // A mean takes a division.
}

Track track_one(const std::vector<Level>& levels, Point point, Point estimate) {
    constexpr std::uint64_t shakes = 8;
    const auto [end, found] = descend(levels, point, estimate, {});
    double doubt = 0;
    for (std::uint64_t shake = 0; shake < shakes; ++shake) {
        const double haste = (shake % 2 == 0 ? 1 : -1) * least_tolerance / safety;
        const Outcome shaken = descend(levels, point, estimate, {Random{"shake", shake}, haste});
        // fmax ignores a coordinate that was not finite to begin with.
        doubt = std::fmax(doubt, safety * std::fmax(std::abs(shaken.end.x - end.x), std::abs(shaken.end.y - end.y)));
        if (shaken.found != found || doubt > most_tolerance)
            return {};
    }

    const double tolerance = std::max(doubt, least_tolerance);
    const Real x{end.x, tolerance}, y{end.y, tolerance};
    const auto inside = std::ranges::count_if(corners_round(end, doubt),
                                              [&](Point corner) { return levels.front().may_end_at(corner); });
    if (!found || inside == 0)
        return {x, y, 0, 0};
    return inside == 4 ? Track{x, y, 1, error_at(levels.front(), point, end, tolerance)} : Track{x, y};
}

} // namespace

std::vector<Track> track(const std::vector<Picture>& old_pyramid, const std::vector<Picture>& new_pyramid,
                         const HostTensor& points, const HostTensor& estimates, const OpticalFlowOptions& options) {
    const Size window{options.window};
    std::vector<Level> levels;
    for (std::int64_t i = 0; i < std::min({options.levels, std::ssize(old_pyramid), std::ssize(new_pyramid)}); ++i)
        if (i == 0 || (old_pyramid[i].shape[0] > window.height && old_pyramid[i].shape[1] > window.width))
            levels.emplace_back(old_pyramid[i], new_pyramid[i], options);

    std::vector<Track> tracks;
    for (std::size_t i = 0; i < points.values.size(); i += 2)
        tracks.push_back(track_one(levels, {points.values[i], points.values[i + 1]},
                                   {estimates.values[i], estimates.values[i + 1]}));
    return tracks;
}

} // namespace cleat::test
