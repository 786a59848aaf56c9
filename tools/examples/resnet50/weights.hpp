// ResNet-50's layers on the host, each batch norm folded into the convolution before it.
#pragma once

#include <cleat/tensor_info.hpp>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace resnet50 {

inline constexpr std::int64_t classes = 1000;

struct Layer {
    std::string name;  ///< The prefix of its tensors in the checkpoint.
    cleat::Dims shape; ///< Of the weights: `[OC,IC,k,k]`, padded by `k / 2`; for the classifier `[classes,IC]`.
    std::int64_t stride = 1;
    std::vector<float> weights{}; ///< Row-major.
    std::vector<float> bias{};
};

/// `relu(expand(relu(spatial(relu(reduce(x))))) + shortcut(x))`, or `+ x` where there is no shortcut.
struct Bottleneck {
    Layer reduce;
    Layer spatial;
    Layer expand;
    std::optional<Layer> shortcut{};
};

/// In order: stem, relu, 3x3 max pool with stride 2 and pad 1, the blocks, global average pool, classifier.
struct Weights {
    Layer stem;
    std::vector<Bottleneck> blocks;
    Layer classifier;
};

/// From a checkpoint with the tensor names of microsoft/resnet-50.
[[nodiscard]] Weights load_weights(const std::filesystem::path& safetensors);
/// Random weights, scaled so that activations keep their size from layer to layer and fit f16.
[[nodiscard]] Weights seeded_weights(std::uint32_t seed = 1);

} // namespace resnet50
