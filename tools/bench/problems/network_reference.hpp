#pragma once

#include "examples/resnet50/weights.hpp"

#include <cstdint>
#include <vector>

namespace cleat::bench {

/// Square, channels-last.
struct FeatureMap {
    std::int64_t size;
    std::int64_t channels;
    std::vector<double> values = std::vector<double>(size * size * channels);
};

/// ResNet-50's logits for one picture, by plain loops in double precision.
[[nodiscard]] std::vector<double> reference_logits(const resnet50::Weights& weights, const FeatureMap& picture);

} // namespace cleat::bench
