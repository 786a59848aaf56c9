#include "problems/makers.hpp"
#include "problems/vision/scene.hpp"

#include <cleat/vision/optical_flow.hpp>
#include <fmt/core.h>

#include <cmath>
#include <random>

namespace cleat::bench {
namespace {

/// Together they reach past half a window, so the search needs its pyramid.
constexpr Point pan{9.3, -5.6};
constexpr double sway = 4;
/// In radians a pixel.
constexpr double sway_frequency = 0.004;
/// Keeps the points inside both pictures.
constexpr double margin = 24;

/// The tracker takes each window to move as one, but its sides move by up to 0.16 pixel more or less than its centre.
constexpr double accuracy = 0.25;
/// OpenCV's OpenCL path has a pyramid of floats and lets the device's texture units interpolate.
constexpr double peer_accuracy = 0.05;
constexpr double least_agreement = 0.98;

/// Where a point of the new picture was in the old one.
Point origin_of(Point point) {
    return point - pan - sway * Point{std::sin(sway_frequency * point.imag()), std::cos(sway_frequency * point.real())};
}

std::vector<Point> random_points(std::int64_t count, const Dims& size) {
    std::mt19937_64 engine{static_cast<std::uint64_t>(count)};
    const auto along = [&](std::int64_t side) {
        return std::uniform_real_distribution<double>{margin, static_cast<double>(side) - margin}(engine);
    };
    std::vector<Point> points;
    for (std::int64_t i = 0; i < count; ++i)
        points.push_back({along(size[1]), along(size[0])});
    return points;
}

Point position(const Tensors& results, std::int64_t i) {
    return {results.at("dst").at({i, 0}), results.at("dst").at({i, 1})};
}

bool is_tracked_to(const Tensors& results, std::int64_t i, Point target, double tolerance) {
    return results.at("status").at({i}) == 1 && std::abs(position(results, i) - target) <= tolerance;
}

void check_tracks(const Tensors& ours, const std::vector<Point>& targets) {
    for (std::int64_t i = 0; i < std::ssize(targets); ++i) {
        const double error = ours.at("error").at({i});
        // The noise leaves no two windows equal.
        if (!is_tracked_to(ours, i, targets[i], accuracy) || !(error > 0))
            throw std::runtime_error{fmt::format("point {} ends {:.3g} pixels off, with status {} and error {:.3g}", i,
                                                 std::abs(position(ours, i) - targets[i]), ours.at("status").at({i}),
                                                 error)};
    }
}

void compare_tracks(const Tensors& ours, const Tensors& peer) {
    const std::int64_t count = ours.at("status").info().elements();
    std::int64_t agreeing = 0;
    for (std::int64_t i = 0; i < count; ++i)
        agreeing += is_tracked_to(peer, i, position(ours, i), peer_accuracy);
    if (static_cast<double>(agreeing) < least_agreement * static_cast<double>(count))
        throw std::runtime_error{
            fmt::format("only {} of {} points end within {} pixel of ours", agreeing, count, peer_accuracy)};
}

} // namespace

Problem tracking_problem(const nlohmann::json& fields) {
    const Dims size = fields.at("image");
    const std::int64_t count = fields.at("points");
    if (count < 1)
        throw std::invalid_argument{"the number of points must be positive"};
    Tensors inputs{{"old", photograph(size)}, {"new", photograph(size, 1, origin_of)}};
    const std::vector<Point> targets = random_points(count, size);
    std::vector<std::complex<float>> points;
    for (const Point target : targets)
        points.emplace_back(origin_of(target));
    inputs.emplace("points", HostTensor::of({{count, 2}, DataType::f32}, points));

    Problem problem = on_inputs(
        OpticalFlow::declaration(), inputs,
        OpticalFlowOptions{.window = Dims(2, fields.at("window").get<std::int64_t>()), .levels = fields.at("levels")});
    problem.pipeline = true;
    problem.check = [targets](const Tensors& ours) { check_tracks(ours, targets); };
    problem.compare = compare_tracks;
    return problem;
}

} // namespace cleat::bench
