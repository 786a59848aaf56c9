#include "examples/resnet50/weights.hpp"

#include "examples/resnet50/safetensors.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <random>

namespace resnet50 {
namespace {

constexpr std::array<int, 4> blocks_per_stage{3, 4, 6, 3};
constexpr std::int64_t stem_channels = 64;
constexpr std::int64_t expansion = 4;
constexpr double batch_norm_epsilon = 1e-5;

/// Every layer's name, shape and stride, with no values yet.
Weights architecture() {
    const Layer stem{"resnet.embedder.embedder", {stem_channels, 3, 7, 7}, 2};
    std::vector<Bottleneck> blocks;
    std::int64_t channels = stem_channels;
    for (std::size_t stage = 0; stage < blocks_per_stage.size(); ++stage) {
        const std::int64_t narrow = stem_channels << stage;
        const std::int64_t wide = narrow * expansion;
        for (int index = 0; index < blocks_per_stage[stage]; ++index) {
            const std::string name = fmt::format("resnet.encoder.stages.{}.layers.{}", stage, index);
            const std::int64_t stride = stage > 0 && index == 0 ? 2 : 1;
            blocks.push_back({.reduce = {name + ".layer.0", {narrow, channels, 1, 1}},
                              .spatial = {name + ".layer.1", {narrow, narrow, 3, 3}, stride},
                              .expand = {name + ".layer.2", {wide, narrow, 1, 1}}});
            if (channels != wide)
                blocks.back().shortcut = Layer{name + ".shortcut", {wide, channels, 1, 1}, stride};
            channels = wide;
        }
    }
    return {stem, blocks, {"classifier.1", {classes, channels}}};
}

void for_each_convolution(Weights& weights, const auto& visit) {
    visit(weights.stem);
    for (Bottleneck& block : weights.blocks) {
        visit(block.reduce);
        visit(block.spatial);
        visit(block.expand);
        if (block.shortcut)
            visit(*block.shortcut);
    }
}

std::size_t fan_in(const Layer& layer) {
    return static_cast<std::size_t>(cleat::TensorInfo{layer.shape, cleat::DataType::f32}.elements() / layer.shape[0]);
}

/// `gamma (conv(x) - mean) / sqrt(variance + epsilon) + beta` is a convolution with scaled weights, plus a bias.
void load_folded(Safetensors& file, Layer& layer) {
    const auto norm = [&](const char* name) {
        return file.read(layer.name + ".normalization." + name, {layer.shape[0]});
    };
    layer.weights = file.read(layer.name + ".convolution.weight", layer.shape);
    const std::vector<float> gamma = norm("weight");
    const std::vector<float> beta = norm("bias");
    const std::vector<float> mean = norm("running_mean");
    const std::vector<float> variance = norm("running_var");

    const std::size_t filter_size = fan_in(layer);
    for (std::size_t channel = 0; channel < gamma.size(); ++channel) {
        const double scale = gamma[channel] / std::sqrt(variance[channel] + batch_norm_epsilon);
        for (float& weight : std::span{layer.weights}.subspan(channel * filter_size, filter_size))
            weight = static_cast<float>(weight * scale);
        layer.bias.push_back(static_cast<float>(beta[channel] - mean[channel] * scale));
    }
}

/// In (-bound, bound). Not a standard distribution, whose values differ between standard libraries.
std::vector<float> uniform(std::mt19937& random, std::size_t count, double bound) {
    std::vector<float> values(count);
    for (float& value : values)
        value = static_cast<float>((static_cast<double>(random()) * 0x1p-31 - 1) * bound);
    return values;
}

} // namespace

Weights load_weights(const std::filesystem::path& safetensors) {
    Safetensors file{safetensors};
    Weights weights = architecture();
    for_each_convolution(weights, [&](Layer& layer) { load_folded(file, layer); });
    Layer& classifier = weights.classifier;
    classifier.weights = file.read(classifier.name + ".weight", classifier.shape);
    classifier.bias = file.read(classifier.name + ".bias", {classes});
    return weights;
}

Weights seeded_weights(std::uint32_t seed) {
    std::mt19937 random{seed};
    const auto fill = [&](Layer& layer) { // He's initialization.
        const auto outputs = static_cast<std::size_t>(layer.shape[0]);
        layer.weights = uniform(random, outputs * fan_in(layer), std::sqrt(6 / static_cast<double>(fan_in(layer))));
        layer.bias = uniform(random, outputs, 0.1);
    };
    Weights weights = architecture();
    for_each_convolution(weights, fill);
    fill(weights.classifier);
    // At full strength each residual sum would double the variance.
    for (Bottleneck& block : weights.blocks)
        for (float& weight : block.expand.weights)
            weight /= 4;
    return weights;
}

} // namespace resnet50
