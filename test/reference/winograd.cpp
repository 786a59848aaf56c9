#include "reference/winograd.hpp"

#include <algorithm>
#include <span>

namespace cleat::test {
namespace {

std::span<const double> plane(const HostTensor& tensor, std::int64_t first, std::int64_t second) {
    const auto size = static_cast<std::size_t>(tensor.shape[2] * tensor.shape[3]);
    return std::span{tensor.values}.subspan((first * tensor.shape[1] + second) * size, size);
}

} // namespace

Array<Real> winograd_errors(const HostTensor& src, const HostTensor& weights, std::size_t input_axis) {
    return tabulate(src.type, {src.shape[0], weights.shape[1 - input_axis]}, [&](const Dims& index) {
        double squares = 0;
        for (std::int64_t c = 0; c < src.shape[1]; ++c) {
            double largest_pixel = 0, taps = 0;
            for (const double pixel : plane(src, index[0], c))
                largest_pixel = std::max(largest_pixel, std::abs(pixel));
            for (const double tap : input_axis == 0 ? plane(weights, c, index[1]) : plane(weights, index[1], c))
                taps += std::abs(tap);
            squares += std::pow(largest_pixel * taps, 2);
        }
        return winograd_error(src.shape[1], std::sqrt(squares));
    });
}

} // namespace cleat::test
