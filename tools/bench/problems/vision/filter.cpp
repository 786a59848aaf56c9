#include "problems/makers.hpp"
#include "problems/vision/scene.hpp"

#include <cleat/vision/image_convolution.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <random>

namespace cleat::bench {
namespace {

/// No tap is 0, which a filter could skip.
Dims random_matrix(std::int64_t side, bool separable) {
    std::mt19937_64 engine{static_cast<std::uint64_t>(side)};
    const auto draw = [&](std::int64_t count) {
        Dims taps(count);
        std::ranges::generate(taps, [&] { return std::uniform_int_distribution<std::int64_t>{1, 15}(engine); });
        return taps;
    };
    if (!separable)
        return draw(side * side);
    const Dims column = draw(side), row = draw(side);
    Dims matrix;
    for (const std::int64_t down : column)
        for (const std::int64_t across : row)
            matrix.push_back(down * across);
    return matrix;
}

HostTensor filtered(const HostTensor& src, const Dims& matrix, std::int64_t side) {
    const std::int64_t height = src.info().shape[0], width = src.info().shape[1];
    const std::int64_t scale = std::reduce(matrix.begin(), matrix.end());
    const std::span pixels = src.bytes();
    std::vector<std::uint8_t> dst;
    for (std::int64_t y = 0; y < height; ++y)
        for (std::int64_t x = 0; x < width; ++x) {
            std::int64_t sum = 0;
            for (std::int64_t i = 0; i < side; ++i) {
                const std::span row = pixels.subspan(reflect(y + i - side / 2, height) * width);
                for (std::int64_t j = 0; j < side; ++j)
                    sum += matrix[i * side + j] * std::to_integer<int>(row[reflect(x + j - side / 2, width)]);
            }
            dst.push_back(static_cast<std::uint8_t>(sum / scale));
        }
    return HostTensor::of(src.info(), dst);
}

/// Throws unless each pixel is the expected one, or at most `excess` above it.
void check_pixels(const HostTensor& result, const HostTensor& expected, int excess) {
    if (result.info() != expected.info())
        throw std::runtime_error{"the result is " + to_string(result.info())};
    const auto width = static_cast<std::size_t>(expected.info().shape[1]);
    for (std::size_t i = 0; i < expected.bytes().size(); ++i) {
        const int value = std::to_integer<int>(result.bytes()[i]), wanted = std::to_integer<int>(expected.bytes()[i]);
        if (value < wanted || value > wanted + excess)
            throw std::runtime_error{
                fmt::format("wrong result at [{},{}]: {}, expected {}", i / width, i % width, value, wanted)};
    }
}

} // namespace

Problem filter_problem(const nlohmann::json& fields) {
    const std::int64_t side = fields.at("kernel");
    if (side < 1 || side > ImageConvolution::max_side)
        throw std::invalid_argument{fmt::format("the kernel must be from 1 to {}", ImageConvolution::max_side)};
    const Dims matrix = random_matrix(side, fields.value("separable", false));
    const HostTensor src = photograph(fields.at("image"));

    Problem problem = on_inputs(ImageConvolution::declaration(), {{"src", src}},
                                ImageConvolutionOptions{.matrix = matrix, .scale = 0});
    problem.inputs.emplace("matrix", HostTensor::of<std::int64_t>({{side, side}, DataType::s64}, matrix));
    problem.check = [expected = filtered(src, matrix, side)](const Tensors& ours) {
        check_pixels(ours.at("dst"), expected, 0);
    };
    // OpenCV rounds to nearest, where we round down.
    problem.compare = [](const Tensors& ours, const Tensors& peer) { check_pixels(peer.at("dst"), ours.at("dst"), 1); };
    return problem;
}

} // namespace cleat::bench
