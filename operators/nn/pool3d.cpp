#include <cleat/nn/pool3d.hpp>

#include "helpers/declaration/definition.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/conv/volume.hpp"
#include "operators/checks.hpp"
#include "operators/window.hpp"

namespace cleat {

using namespace detail;

namespace {

std::vector<WindowAxis> axes_of(const TensorInfo& src, const Pool3dOptions& options) {
    const Dims kernel =
        options.kernel_shape.empty() ? Dims{src.shape.begin() + 2, src.shape.end()} : options.kernel_shape;
    return slide_axes(src, {options.kernel_shape.empty() ? "the volume of src" : "kernel_shape", kernel,
                            options.strides, options.pads, options.dilations, options.ceil_mode});
}

Operands infer_pool3d(const Operands& operands, const Pool3dOptions& options) {
    checked_choice("kind", options.kind);
    const TensorInfo& src = with_rank(operands, Slot::src, 5, "[N,C,D,H,W]");
    const std::vector<WindowAxis> axes = axes_of(src, options);
    check_pooling_pads(axes, options.pads);
    Dims shape{src.shape[0], src.shape[1], src.shape[2], axes[1].output, axes[2].output};
    check_descriptor({shape, src.type}, "src, with its slices pooled,", true);
    shape[2] = axes[0].output;
    return {{Slot::dst, dense_like(src, shape, float_output(operands, Slot::src))}};
}

void build_pool3d(Builder& builder, const Pool3dOptions& options) {
    const View src = builder.operand(Slot::src);
    const std::vector<WindowAxis> axes = axes_of(src.info, options);
    launch_pooling(builder,
                   {src, builder.operand(Slot::dst), {}, {axes[1], axes[2]}, options.kind, options.count_include_pad},
                   axes[0]);
}

} // namespace

const Declaration& Pool3d::declaration() {
    static const Defined<Options> pool3d{{
        .name = "pool3d",
        .summary = "3-D max, average or L2 pooling",
        .types = any_floats,
        .workspace =
            "The pooled slices, in f32. A copy of src and of dst if their batch and depth are not evenly spaced.",
        .limits = "As for pool2d.",
        .inputs = {{Slot::src, "[N,C,D,H,W]"}},
        .outputs = {{Slot::dst, "[N,C,OD,OH,OW]"}},
        .options = {{"kind", &Options::kind, "l2 is the root of the mean square"},
                    {"kernel_shape", &Options::kernel_shape, "depth, height, width; if left out, the whole volume"},
                    {"strides", &Options::strides, "depth, height, width"},
                    {"pads", &Options::pads, "before each axis, and then after each"},
                    {"dilations", &Options::dilations, "depth, height, width"},
                    {"ceil_mode", &Options::ceil_mode, "rounds the output size up"},
                    {"count_include_pad", &Options::count_include_pad, "avg and l2 count padding as zeros"}},
        .infer = infer_pool3d,
        .build = build_pool3d,
    }};
    return pool3d;
}

} // namespace cleat
