#include "kernels/vision/shrink.hpp"

#include "helpers/arithmetic.hpp"

namespace cleat::detail {
namespace {

ProgramSource program_for(const KernelConfig& config) {
    return config.program("vision/shrink.cl").define("SCALAR", "int");
}

} // namespace

Dims pyr_down_shape(const Dims& shape) { return {ceil_div(shape[0], 2), ceil_div(shape[1], 2)}; }

void launch_pyr_down(Builder& builder, const BorderedView& src, const View& dst) {
    const KernelConfig config = pixel_config(builder, 1);
    const PlaneArgs args{
        picture_of(src, config), vector_grid(dst.info.shape[0], dst.info.shape[1], config), {rows_of(dst, config), {}}};
    builder.launch(program_for(config), {"pyr_down", config.groups_for(args.grid.count), {src.view}, {dst}}, args);
}

void launch_resize_exact(Builder& builder, const View& src, const View& dst) {
    const KernelConfig config = pixel_config(builder, 1);
    const Dims& size = dst.info.shape;
    // By way of the inverse, to round as OpenCV does.
    const auto factor = [&](std::size_t axis) {
        return to_fixed32x64(128 / (static_cast<double>(size[axis]) / static_cast<double>(src.info.shape[axis])));
    };
    const VectorGrid strips = vector_grid(ceil_div(size[0], SHRINK_STRIP), size[1], config);
    const ShrinkArgs args{
        {picture_of({src}, config), strips, {rows_of(dst, config), {}}}, to_int(size[0]), factor(0), factor(1)};
    builder.launch(program_for(config), {"resize_exact", config.groups_for(strips.count), {src}, {dst}}, args);
}

} // namespace cleat::detail
