#include "kernels/vision/image_convolution.hpp"

#include "helpers/arithmetic.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace cleat::detail {
namespace {

/// A row and then a column of integers whose product is the matrix. Nothing if there are none, or nothing to gain.
std::optional<Dims> factorize(const Filter& filter) {
    const Dims& matrix = filter.matrix;
    const auto pivot = std::ranges::find_if(matrix, [](std::int64_t value) { return value != 0; });
    if (filter.height == 1 || filter.width == 1 || pivot == matrix.end())
        return std::nullopt;

    // With no common divisor left in the row, every row that is a multiple of it is a whole multiple.
    const std::int64_t pivot_column = (pivot - matrix.begin()) % filter.width;
    Dims factors(pivot - pivot_column, pivot - pivot_column + filter.width);
    const std::int64_t common =
        std::accumulate(factors.begin(), factors.end(), std::int64_t{0}, std::gcd<std::int64_t, std::int64_t>);
    for (std::int64_t& factor : factors)
        factor /= common;

    for (std::int64_t y = 0; y < filter.height; ++y) {
        factors.push_back(matrix[y * filter.width + pivot_column] / factors[pivot_column]);
        for (std::int64_t x = 0; x < filter.width; ++x)
            if (factors.back() * factors[x] != matrix[y * filter.width + x])
                return std::nullopt;
    }
    return factors;
}

bool is_exact_in_floats(const Dims& matrix) {
    std::int64_t reach = 0;
    for (const std::int64_t value : matrix)
        reach += 255 * std::abs(value);
    return reach <= std::int64_t{1} << std::numeric_limits<float>::digits;
}

} // namespace

void launch_filter(Builder& builder, const BorderedView& src, const View& dst, const Filter& filter) {
    const KernelConfig config = team_config(builder, 256, 4);
    const std::optional<Dims> factors = factorize(filter);
    const bool in_floats = is_exact_in_floats(filter.matrix);
    const std::int64_t tiles_down = ceil_div(dst.info.shape[0], FILTER_TILE_HEIGHT);
    const std::int64_t tiles_across = ceil_div(dst.info.shape[1], FILTER_TILE_WIDTH);

    FilterArgs args{
        picture_of(src, config), rows_of(dst, config), fast_divisor(tiles_across), fast_divisor(filter.scale), {}};
    std::ranges::transform(factors.value_or(filter.matrix), args.matrix, [&](std::int64_t value) {
        return in_floats ? std::bit_cast<unsigned>(static_cast<float>(value)) : to_uint(value);
    });
    builder.launch(
        config.program(config.cpu ? "vision/image_convolution_cpu.cl" : "vision/image_convolution.cl")
            .define("SCALAR", in_floats ? "float" : "int")
            .define("DST_TYPE", to_string(dst.info.type))
            .define("HEIGHT", filter.height)
            .define("WIDTH", filter.width)
            .define("SEPARABLE", factors ? 1 : 0),
        {config.cpu ? "image_convolution_cpu" : "image_convolution", tiles_down * tiles_across, {src.view}, {dst}},
        args);
}

} // namespace cleat::detail
