#include "kernels/gradient.hpp"

namespace cleat::detail {

void launch_gradient(Builder& builder, const BorderedView& src, const View& first, const View& second,
                     const GradientForm& form) {
    const KernelShape shape = pixel_shape(builder, 1);
    const Dims& size = src.view.info.shape;
    const PlaneArgs args{
        picture_of(src, shape), raster_over(size[0], size[1], shape), {rows_of(first, shape), rows_of(second, shape)}};
    builder.launch(shape.program("gradient.cl")
                       .define("FORM", "form_" + form.name)
                       .define("SIGNED_PHASE", form.signed_phase ? 1 : 0)
                       .define("GAMMA", form.gamma ? 1 : 0),
                   {"gradient", shape.groups_for(args.raster.count), {src.view}, {first, second}}, args);
}

} // namespace cleat::detail
