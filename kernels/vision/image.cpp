#include "kernels/vision/image.hpp"

#include "helpers/arithmetic.hpp"

#include <cmath>

namespace cleat::detail {

KernelConfig pixel_config(const Builder& builder, std::int64_t gpu_lanes) {
    KernelConfig config = KernelConfig::of(builder, sizeof(float));
    if (!config.cpu)
        config.lanes = gpu_lanes;
    return config;
}

KernelConfig team_config(const Builder& builder, std::int64_t gpu_group_size, std::int64_t gpu_lanes) {
    KernelConfig config = pixel_config(builder, gpu_lanes);
    config.group_size = config.cpu ? 1 : std::min(config.group_size, gpu_group_size);
    return config;
}

Rows rows_of(const View& matrix, const KernelConfig& config) {
    return matrix ? Rows{to_uint(matrix.info.strides[0]), config.lane_stride(matrix.info, 1)} : Rows{};
}

Picture picture_of(const BorderedView& picture, const KernelConfig& config) {
    const Dims& size = picture.view.info.shape;
    return {to_int(size[0]), to_int(size[1]), rows_of(picture.view, config), static_cast<int>(picture.border),
            to_int(picture.border_value)};
}

VectorGrid vector_grid(std::int64_t height, std::int64_t width, const KernelConfig& config) {
    const std::int64_t chunks = ceil_div(width, config.lanes);
    return {to_uint(height * chunks), to_int(width), fast_divisor(chunks)};
}

Fixed32x64 to_fixed32x64(double value) {
    Fixed32x64 factor{static_cast<unsigned>(value), {}};
    write_i64(factor.fraction,
              static_cast<std::int64_t>(static_cast<std::uint64_t>(std::ldexp(value - std::floor(value), 64))));
    return factor;
}

} // namespace cleat::detail
