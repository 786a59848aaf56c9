// Multi-scale HOG detection by plain loops, with the default cells, blocks, bins, voting and norm.
#pragma once

#include "host_tensor.hpp"

#include <cleat/vision/hog_multi_detection.hpp>

#include <array>
#include <span>
#include <vector>

namespace cleat::bench {

/// x, y, width and height.
using Box = std::array<std::int64_t, 4>;

struct ScoredBox {
    Box box;
    double score;
};

/// The number of a model's weights, less the bias, for a window of this height and width.
[[nodiscard]] std::int64_t model_size(const Dims& window);

/// Every window of every level, scored with no bias. The sizes in `options` are each a height and a width.
[[nodiscard]] std::vector<ScoredBox> score_windows(const HostTensor& picture, std::span<const float> weights,
                                                   const HogMultiDetectionOptions& options);

} // namespace cleat::bench
