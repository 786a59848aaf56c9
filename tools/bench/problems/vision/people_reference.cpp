#include "problems/vision/people_reference.hpp"

#include "problems/vision/scene.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace cleat::bench {
namespace {

constexpr std::int64_t cell = 8, block_side = 2 * cell, block_stride = 8, bins = 9;
constexpr double sigma = 4, clip = 0.2;

/// `[cell x, cell y, bin]`.
using Block = std::array<double, 2 * 2 * bins>;

template <class T>
struct Plane {
    Plane(std::int64_t rows, std::int64_t columns) : height{rows}, width{columns}, values(rows * columns) {}
    T& at(std::int64_t y, std::int64_t x) { return values[y * width + x]; }
    const T& at(std::int64_t y, std::int64_t x) const { return values[y * width + x]; }

    std::int64_t height, width;
    std::vector<T> values;
};

std::int64_t blocks_in(std::int64_t side) { return (side - block_side) / block_stride + 1; }

/// Where INTER_LINEAR_EXACT reads for one index: two neighbours, and the second one's weight out of 256.
struct Tap {
    std::int64_t first, second, weight;
};

Tap tap_for(std::int64_t index, std::int64_t from, std::int64_t to) {
    const double step = 1 / (static_cast<double>(to) / static_cast<double>(from));
    const double place = step * (static_cast<double>(index) + 0.5) - 0.5;
    const auto first = static_cast<std::int64_t>(place);
    return {first, std::min(first + 1, from - 1), std::lrint((place - static_cast<double>(first)) * 256)};
}

/// The square roots of the pixels of `picture` when it is shrunk to this size.
Plane<double> level_of(const HostTensor& picture, std::int64_t height, std::int64_t width) {
    const Dims& size = picture.info().shape;
    Plane<double> level{height, width};
    for (std::int64_t y = 0; y < height; ++y)
        for (std::int64_t x = 0; x < width; ++x) {
            const Tap down = tap_for(y, size[0], height), across = tap_for(x, size[1], width);
            const auto along = [&](std::int64_t row) {
                const std::span pixels = picture.bytes().subspan(row * size[1]);
                return std::to_integer<int>(pixels[across.first]) * (256 - across.weight) +
                       std::to_integer<int>(pixels[across.second]) * across.weight;
            };
            const std::int64_t sum = along(down.first) * (256 - down.weight) + along(down.second) * down.weight;
            level.at(y, x) = std::sqrt((sum + (1 << 15)) >> 16);
        }
    return level;
}

/// From 0 to pi, by the polynomial that the models were trained with.
double orientation(double gx, double gy) {
    const double low = std::min(std::abs(gx), std::abs(gy)), high = std::max(std::abs(gx), std::abs(gy));
    const double c = high == 0 ? 0 : low / high, c2 = c * c;
    double angle = c * (0.99978784 + c2 * (-0.32580840 + c2 * (0.15557865 - c2 * 0.04432656)));
    if (std::abs(gy) > std::abs(gx))
        angle = std::numbers::pi / 2 - angle;
    return (gx < 0) != (gy < 0) ? std::numbers::pi - angle : angle;
}

/// A pixel's magnitude, split between a bin and the next.
struct Vote {
    std::int64_t bin, next_bin;
    double share, next_share;
};

Plane<Vote> votes_of(const Plane<double>& level) {
    Plane<Vote> votes{level.height, level.width};
    for (std::int64_t y = 0; y < level.height; ++y)
        for (std::int64_t x = 0; x < level.width; ++x) {
            const double gx = level.at(y, reflect(x + 1, level.width)) - level.at(y, reflect(x - 1, level.width));
            const double gy = level.at(reflect(y + 1, level.height), x) - level.at(reflect(y - 1, level.height), x);
            const double magnitude = std::sqrt(gx * gx + gy * gy);
            const double place = orientation(gx, gy) * bins / std::numbers::pi - 0.5 + bins;
            const auto bin = static_cast<std::int64_t>(place);
            const double part = place - static_cast<double>(bin);
            votes.at(y, x) = {bin % bins, (bin + 1) % bins, magnitude * (1 - part), magnitude * part};
        }
    return votes;
}

/// Along one axis of a block, how much each pixel counts in each of the two cells.
Plane<double> cell_weights() {
    Plane<double> weights{block_side, 2};
    for (int pixel = 0; pixel < block_side; ++pixel)
        for (int index = 0; index < 2; ++index)
            weights.at(pixel, index) = std::exp(-std::pow((pixel - block_side / 2.0) / sigma, 2) / 2) *
                                       std::max(0.0, 1 - std::abs((pixel + 0.5) / cell - 0.5 - index));
    return weights;
}

double dot(const Block& block, const auto* other) { return std::inner_product(block.begin(), block.end(), other, 0.0); }

Block block_at(const Plane<Vote>& votes, std::int64_t top, std::int64_t left) {
    static const Plane<double> weights = cell_weights();
    Block block{};
    for (std::int64_t y = 0; y < block_side; ++y)
        for (std::int64_t x = 0; x < block_side; ++x) {
            const Vote vote = votes.at(top + y, left + x);
            for (std::int64_t index = 0; index < 4; ++index) {
                const double weight = weights.at(x, index / 2) * weights.at(y, index % 2);
                block[index * bins + vote.bin] += weight * vote.share;
                block[index * bins + vote.next_bin] += weight * vote.next_share;
            }
        }
    const double norm = std::sqrt(dot(block, block.data())) + 0.1 * static_cast<double>(block.size());
    for (double& value : block)
        value = std::min(value / norm, clip);
    const double clipped_norm = std::sqrt(dot(block, block.data())) + 0.001;
    for (double& value : block)
        value /= clipped_norm;
    return block;
}

Plane<Block> descriptor_of(const Plane<Vote>& votes) {
    Plane<Block> blocks{blocks_in(votes.height), blocks_in(votes.width)};
    for (std::int64_t y = 0; y < blocks.height; ++y)
        for (std::int64_t x = 0; x < blocks.width; ++x)
            blocks.at(y, x) = block_at(votes, y * block_stride, x * block_stride);
    return blocks;
}

double score_at(const Plane<Block>& blocks, std::int64_t top, std::int64_t left, const Dims& window,
                const float* weights) {
    double score = 0;
    for (std::int64_t x = 0; x < blocks_in(window[1]); ++x)
        for (std::int64_t y = 0; y < blocks_in(window[0]); ++y, weights += Block{}.size())
            score += dot(blocks.at(top / block_stride + y, left / block_stride + x), weights);
    return score;
}

std::vector<ScoredBox> score_level(const HostTensor& picture, double scale, std::span<const float> weights,
                                   const HogMultiDetectionOptions& options) {
    const auto shrunk = [&](std::int64_t length) { return std::lrint(static_cast<double>(length) / scale); };
    const auto grown = [&](std::int64_t length) { return std::lrint(static_cast<double>(length) * scale); };
    const Dims &size = picture.info().shape, &window = options.window;
    const std::int64_t height = shrunk(size[0]), width = shrunk(size[1]);
    if (height < window[0] || width < window[1])
        return {};

    const Plane<Block> blocks = descriptor_of(votes_of(level_of(picture, height, width)));
    std::vector<ScoredBox> windows;
    for (std::int64_t top = 0; top + window[0] <= height; top += options.window_stride[0])
        for (std::int64_t left = 0; left + window[1] <= width; left += options.window_stride[1]) {
            const std::int64_t x = grown(left), y = grown(top);
            windows.push_back({{x, y, std::min(grown(window[1]), size[1] - x), std::min(grown(window[0]), size[0] - y)},
                               score_at(blocks, top, left, window, weights.data())});
        }
    return windows;
}

} // namespace

std::int64_t model_size(const Dims& window) {
    return blocks_in(window.at(0)) * blocks_in(window.at(1)) * std::ssize(Block{});
}

std::vector<ScoredBox> score_windows(const HostTensor& picture, std::span<const float> weights,
                                     const HogMultiDetectionOptions& options) {
    std::vector<ScoredBox> windows;
    double scale = 1;
    for (std::int64_t level = 0; level < (options.scale_step > 1 ? options.levels : 1); ++level) {
        std::ranges::copy(score_level(picture, scale, weights, options), std::back_inserter(windows));
        scale *= options.scale_step;
    }
    return windows;
}

} // namespace cleat::bench
