#include "problems/network_reference.hpp"

#include <algorithm>
#include <functional>

namespace cleat::bench {
namespace {

/// Calls `visit(input, output)` with the channels of each output pixel and of the input pixel under one kernel tap.
template <class Visit>
void for_each_pixel(const FeatureMap& src, FeatureMap& dst, std::int64_t kernel, std::int64_t stride, std::int64_t tap,
                    const Visit& visit) {
    for (std::int64_t pixel = 0; pixel < dst.size * dst.size; ++pixel) {
        const std::int64_t y = pixel / dst.size * stride + tap / kernel - kernel / 2;
        const std::int64_t x = pixel % dst.size * stride + tap % kernel - kernel / 2;
        if (y >= 0 && y < src.size && x >= 0 && x < src.size)
            visit(&src.values[(y * src.size + x) * src.channels], &dst.values[pixel * dst.channels]);
    }
}

FeatureMap convolve(const FeatureMap& src, const resnet50::Layer& layer) {
    const std::int64_t out = layer.shape[0], in = layer.shape[1];
    const std::int64_t kernel = layer.shape.size() == 4 ? layer.shape[2] : 1, taps = kernel * kernel;
    FeatureMap dst{(src.size - 1) / layer.stride + 1, out};
    for (std::size_t i = 0; i < dst.values.size(); ++i)
        dst.values[i] = layer.bias[i % out];

    std::vector<float> matrix(in * out); // One tap's weights, with the output channel innermost.
    for (std::int64_t tap = 0; tap < taps; ++tap) {
        for (std::int64_t o = 0; o < out; ++o)
            for (std::int64_t i = 0; i < in; ++i)
                matrix[i * out + o] = layer.weights[(o * in + i) * taps + tap];
        for_each_pixel(src, dst, kernel, layer.stride, tap, [&](const double* input, double* output) {
            for (std::int64_t i = 0; i < in; ++i)
                if (const double x = input[i]; x != 0) // After a relu, half are.
                    for (std::int64_t o = 0; o < out; ++o)
                        output[o] += x * matrix[i * out + o];
        });
    }
    return dst;
}

FeatureMap relu(FeatureMap map) {
    for (double& value : map.values)
        value = std::max(value, 0.0);
    return map;
}

/// It starts from zero, so it takes the place of a relu too.
FeatureMap relu_and_max_pool(const FeatureMap& src) {
    constexpr std::int64_t kernel = 3, stride = 2;
    FeatureMap dst{(src.size - 1) / stride + 1, src.channels};
    for (std::int64_t tap = 0; tap < kernel * kernel; ++tap)
        for_each_pixel(src, dst, kernel, stride, tap, [&](const double* input, double* output) {
            for (std::int64_t c = 0; c < src.channels; ++c)
                output[c] = std::max(output[c], input[c]);
        });
    return dst;
}

FeatureMap average(const FeatureMap& src) {
    FeatureMap dst{1, src.channels};
    for (std::size_t i = 0; i < src.values.size(); ++i)
        dst.values[i % src.channels] += src.values[i] / static_cast<double>(src.size * src.size);
    return dst;
}

} // namespace

std::vector<double> reference_logits(const resnet50::Weights& weights, const FeatureMap& picture) {
    FeatureMap x = relu_and_max_pool(convolve(picture, weights.stem));
    for (const resnet50::Bottleneck& block : weights.blocks) {
        FeatureMap y = convolve(relu(convolve(relu(convolve(x, block.reduce)), block.spatial)), block.expand);
        if (block.shortcut)
            x = convolve(x, *block.shortcut);
        std::ranges::transform(y.values, x.values, y.values.begin(), std::plus{});
        x = relu(std::move(y));
    }
    return convolve(average(x), weights.classifier).values;
}

} // namespace cleat::bench
