#include "kernels/vision/gradient.hpp"

namespace cleat::detail {

void launch_gradient(Builder& builder, const BorderedView& src, const View& first, const View& second,
                     const GradientForm& form) {
    const KernelConfig config = pixel_config(builder, 1);
    const Dims& size = src.view.info.shape;
    const PlaneArgs args{picture_of(src, config),
                         vector_grid(size[0], size[1], config),
                         {rows_of(first, config), rows_of(second, config)}};
    builder.launch(config.program("vision/gradient.cl")
                       .define("FORM", "form_" + form.name)
                       .define("SIGNED_PHASE", form.signed_phase ? 1 : 0)
                       .define("GAMMA", form.gamma ? 1 : 0),
                   {"gradient", config.groups_for(args.grid.count), {src.view}, {first, second}}, args);
}

} // namespace cleat::detail
