#include "problems/vision/scene.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

namespace cleat::bench {
namespace {

constexpr std::int64_t least_side = 64;
constexpr double sensor_noise = 2;

/// Random values on a grid, blended between its nodes.
struct Layer {
    double spacing;
    double amplitude;
};
/// As in photographs, the coarser is the stronger. No spacing is a multiple of another, so the grids do not line up.
constexpr std::array<Layer, 5> layers{{{3.7, 16}, {8.3, 22}, {19.1, 28}, {43.3, 34}, {101.9, 40}}};

/// From -1 to 1. It hashes the node with the last steps of SplitMix64.
double value_at(std::size_t layer, double column, double row) {
    const auto bits = [](double whole) { return static_cast<std::uint64_t>(static_cast<std::int64_t>(whole)); };
    std::uint64_t hash = (layer << 48) + (bits(row) << 24) + bits(column);
    hash = (hash ^ hash >> 30) * 0xBF58476D1CE4E5B9U;
    hash = (hash ^ hash >> 27) * 0x94D049BB133111EBU;
    return static_cast<double>(static_cast<std::int64_t>(hash)) * 0x1p-63;
}

double blend(double from, double to, double part) { return from + (to - from) * part * part * (3 - 2 * part); }

double brightness(Point point) {
    double sum = 128;
    for (std::size_t layer = 0; layer < layers.size(); ++layer) {
        const Point node = point / layers[layer].spacing;
        const double left = std::floor(node.real()), top = std::floor(node.imag());
        const auto along = [&](double row) {
            return blend(value_at(layer, left, row), value_at(layer, left + 1, row), node.real() - left);
        };
        sum += layers[layer].amplitude * blend(along(top), along(top + 1), node.imag() - top);
    }
    return sum;
}

} // namespace

HostTensor photograph(const Dims& size, std::uint64_t seed, const std::function<Point(Point)>& source) {
    if (size.size() != 2 || std::min(size[0], size[1]) < least_side)
        throw std::invalid_argument{fmt::format("the image needs a height and a width of at least {}", least_side)};
    std::mt19937_64 engine{seed};
    std::uniform_real_distribution<double> noise{-sensor_noise, sensor_noise};
    std::vector<std::uint8_t> pixels;
    for (std::int64_t y = 0; y < size[0]; ++y)
        for (std::int64_t x = 0; x < size[1]; ++x) {
            const double value = brightness(source({static_cast<double>(x), static_cast<double>(y)})) + noise(engine);
            pixels.push_back(static_cast<std::uint8_t>(std::clamp(std::round(value), 0.0, 255.0)));
        }
    return HostTensor::of({size, DataType::u8}, pixels);
}

} // namespace cleat::bench
