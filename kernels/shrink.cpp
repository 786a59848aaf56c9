#include "kernels/shrink.hpp"

#include "helpers/arithmetic.hpp"

namespace cleat::detail {
namespace {

ProgramSource program_for(const KernelShape& shape) { return shape.program("shrink.cl").define("LANE", "int"); }

} // namespace

Dims halved(const Dims& shape) { return {ceil_div(shape[0], 2), ceil_div(shape[1], 2)}; }

void launch_halve(Builder& builder, const BorderedView& src, const View& dst) {
    const KernelShape shape = pixel_shape(builder, 1);
    const PlaneArgs args{
        picture_of(src, shape), raster_over(dst.info.shape[0], dst.info.shape[1], shape), {rows_of(dst, shape), {}}};
    builder.launch(program_for(shape), {"halve", shape.groups_for(args.raster.count), {src.view}, {dst}}, args);
}

void launch_resize_exact(Builder& builder, const View& src, const View& dst) {
    const KernelShape shape = pixel_shape(builder, 1);
    const Dims& size = dst.info.shape;
    // By way of the inverse, to round as OpenCV does.
    const auto factor = [&](std::size_t axis) {
        return factor_of(128 / (static_cast<double>(size[axis]) / static_cast<double>(src.info.shape[axis])));
    };
    const Raster strips = raster_over(ceil_div(size[0], SHRINK_STRIP), size[1], shape);
    const ShrinkArgs args{
        {picture_of({src}, shape), strips, {rows_of(dst, shape), {}}}, to_int(size[0]), factor(0), factor(1)};
    builder.launch(program_for(shape), {"resize_exact", shape.groups_for(strips.count), {src}, {dst}}, args);
}

} // namespace cleat::detail
