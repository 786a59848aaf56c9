#include "reference/vision/picture.hpp"

#include <algorithm>

namespace cleat::test {
namespace {

std::int64_t mirrored(std::int64_t position, std::int64_t size) {
    const std::int64_t period = std::max<std::int64_t>(2 * (size - 1), 1), phase = std::abs(position) % period;
    return std::min(phase, period - phase);
}

Picture halved(const Picture& src, Border border) {
    const Dims binomial{1, 4, 6, 4, 1};
    const Picture sums = correlate(correlate(src, binomial, {1, 5}, {border}), binomial, {5, 1}, {border});
    return paint({(src.shape[0] + 1) / 2, (src.shape[1] + 1) / 2},
                 [&](std::int64_t y, std::int64_t x) { return std::floor((sums(2 * y, 2 * x) + 128) / 256); });
}

/// Where a resized pixel falls along one axis: between `first` and the next, which weighs `weight` 256ths.
struct Between {
    Between(std::int64_t index, std::int64_t from, std::int64_t to) {
        const double zoom = static_cast<double>(to) / static_cast<double>(from);
        const double position = (static_cast<double>(index) + 0.5) * (1 / zoom) - 0.5;
        first = static_cast<std::int64_t>(std::floor(position));
        weight = std::nearbyint((position - std::floor(position)) * 256);
    }
    std::int64_t first;
    double weight;
};

} // namespace

double Surround::at(const HostTensor& planes, std::int64_t y, std::int64_t x, std::int64_t plane) const {
    const std::int64_t height = planes.shape.end()[-2], width = planes.shape.back();
    if (y < 0 || y >= height || x < 0 || x >= width) {
        switch (border) {
        case Border::undefined: return NAN;
        case Border::constant: return value;
        case Border::reflect101: return at(planes, mirrored(y, height), mirrored(x, width), plane);
        case Border::replicate:
            return at(planes, std::clamp<std::int64_t>(y, 0, height - 1), std::clamp<std::int64_t>(x, 0, width - 1),
                      plane);
        }
    }
    return planes.values[(plane * height + y) * width + x];
}

Picture paint(const Dims& shape, const std::function<double(std::int64_t, std::int64_t)>& pixel) {
    Picture picture{.shape = shape, .values = {}};
    for (std::int64_t y = 0; y < shape[0]; ++y)
        for (std::int64_t x = 0; x < shape[1]; ++x)
            picture.values.push_back(pixel(y, x));
    return picture;
}

Picture correlate(const Picture& src, const Dims& matrix, const Dims& shape, Surround surround) {
    return paint(src.shape, [&](std::int64_t y, std::int64_t x) {
        double sum = 0;
        for (std::int64_t i = 0; i < shape[0]; ++i)
            for (std::int64_t j = 0; j < shape[1]; ++j)
                sum += static_cast<double>(matrix[i * shape[1] + j]) *
                       surround.at(src, y + i - shape[0] / 2, x + j - shape[1] / 2);
        return sum;
    });
}

std::vector<Picture> pyramid_of(const Picture& src, std::int64_t levels, Border border) {
    std::vector<Picture> pyramid{src};
    while (std::ssize(pyramid) < levels)
        pyramid.push_back(halved(pyramid.back(), border));
    return pyramid;
}

Picture resized(const Picture& src, const Dims& shape) {
    const Surround nearest{Border::replicate};
    return paint(shape, [&](std::int64_t y, std::int64_t x) {
        const Between rows{y, src.shape[0], shape[0]}, columns{x, src.shape[1], shape[1]};
        const auto across = [&](std::int64_t row) {
            return (256 - columns.weight) * nearest.at(src, row, columns.first) +
                   columns.weight * nearest.at(src, row, columns.first + 1);
        };
        const double sum = (256 - rows.weight) * across(rows.first) + rows.weight * across(rows.first + 1);
        return std::floor((sum + 0x1p15) / 0x1p16);
    });
}

Expected expected_as(DataType type, const Picture& picture) {
    Expected expected{type, picture.shape, {}};
    for (const double pixel : picture.values)
        expected.values.push_back(std::isnan(pixel) ? unspecified : pixel);
    return expected;
}

} // namespace cleat::test
