#include "kernels/image.hpp"

#include "helpers/arithmetic.hpp"

#include <cmath>

namespace cleat::detail {

KernelShape pixel_shape(const Builder& builder, std::int64_t gpu_lanes) {
    KernelShape shape = KernelShape::of(builder, sizeof(float));
    if (!shape.cpu)
        shape.lanes = gpu_lanes;
    return shape;
}

KernelShape team_shape(const Builder& builder, std::int64_t gpu_group_size, std::int64_t gpu_lanes) {
    KernelShape shape = pixel_shape(builder, gpu_lanes);
    shape.group_size = shape.cpu ? 1 : std::min(shape.group_size, gpu_group_size);
    return shape;
}

Rows rows_of(const View& matrix, const KernelShape& shape) {
    return matrix ? Rows{to_uint(matrix.info.strides[0]), shape.step(matrix.info, 1)} : Rows{};
}

Picture picture_of(const BorderedView& picture, const KernelShape& shape) {
    const Dims& size = picture.view.info.shape;
    return {to_int(size[0]), to_int(size[1]), rows_of(picture.view, shape), static_cast<int>(picture.border),
            to_int(picture.border_value)};
}

Raster raster_over(std::int64_t height, std::int64_t width, const KernelShape& shape) {
    const std::int64_t chunks = ceil_div(width, shape.lanes);
    return {to_uint(height * chunks), to_int(width), divisor(chunks)};
}

Factor factor_of(double value) {
    Factor factor{static_cast<unsigned>(value), {}};
    set_wide(factor.fraction,
             static_cast<std::int64_t>(static_cast<std::uint64_t>(std::ldexp(value - std::floor(value), 64))));
    return factor;
}

} // namespace cleat::detail
