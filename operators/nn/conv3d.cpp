#include <cleat/nn/conv3d.hpp>

#include "helpers/declaration/definition.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/activation.hpp"
#include "kernels/conv/volume.hpp"
#include "operators/checks.hpp"
#include "operators/product.hpp"
#include "operators/window.hpp"

namespace cleat {

using namespace detail;

namespace {

std::vector<WindowAxis> axes_of(const TensorInfo& src, const TensorInfo& weights, const Conv3dOptions& options) {
    return slide_axes(src, {"the kernel of weights",
                            {weights.shape.begin() + 2, weights.shape.end()},
                            options.strides,
                            options.pads,
                            options.dilations});
}

Operands infer_conv3d(const Operands& operands, const Conv3dOptions& options) {
    checked_choice("math", options.math);
    check_activation(options.activation);
    const TensorInfo& src = with_rank(operands, Slot::src, 5, "[N,IC,D,H,W]");
    const TensorInfo& weights = with_rank(operands, Slot::weights, 5, "[OC,IC/group,kd,kh,kw]");
    check_groups(src, weights, options.group);
    check_shape(operands, Slot::bias, {weights.shape[0]});
    const std::vector<WindowAxis> axes = axes_of(src, weights, options);
    const WindowAxis& depth = axes[0];
    Dims unfolded = src.shape;
    unfolded[2] =
        std::max(std::int64_t{depth.output} * depth.kernel_size, unfolded[2] + depth.pad_before + depth.pad_after);
    check_descriptor({unfolded, src.type}, "src, with its depth unfolded,", true);
    const Dims shape{src.shape[0], weights.shape[0], depth.output, axes[1].output, axes[2].output};
    return {{Slot::dst, dense_like(src, shape, float_output(operands, Slot::src))}};
}

void build_conv3d(Builder& builder, const Conv3dOptions& options) {
    const View src = builder.operand(Slot::src), weights = builder.operand(Slot::weights);
    const std::vector<WindowAxis> axes = axes_of(src.info, weights.info, options);
    launch_convolution(builder,
                       {src,
                        weights,
                        builder.operand(Slot::bias),
                        {},
                        builder.operand(Slot::dst),
                        {axes[1], axes[2]},
                        options.group,
                        OutputStage::of(builder, options.activation),
                        options.math},
                       axes[0]);
}

} // namespace

const Declaration& Conv3d::declaration() {
    static const Defined<Options> conv3d{{
        .name = "conv3d",
        .summary = "3-D convolution with fused bias and activation",
        .types = any_floats,
        .workspace = "For each slice of dst, the kd slices of src that it is made from. Then as for conv2d.",
        .inputs = {{Slot::src, "[N,IC,D,H,W]"},
                   {Slot::weights, "[OC,IC/group,kd,kh,kw]"},
                   {Slot::bias, "[OC]", optional}},
        .outputs = {{Slot::dst, "[N,OC,OD,OH,OW]"}},
        .options = {{"strides", &Options::strides, "depth, height, width"},
                    {"pads", &Options::pads, "before each axis, and then after each"},
                    {"dilations", &Options::dilations, "depth, height, width"},
                    {"group", &Options::group, "divides both IC and OC"},
                    {"activation", &Options::activation, "applied last; any kind of unary"},
                    {"math", &Options::math, math_help}},
        .infer = infer_conv3d,
        .build = build_conv3d,
    }};
    return conv3d;
}

} // namespace cleat
