#include <cleat/nn/conv2d.hpp>

#include "helpers/declaration/definition.hpp"
#include "helpers/memory/layout.hpp"
#include "kernels/activation.hpp"
#include "kernels/conv2d.hpp"
#include "kernels/copy.hpp"
#include "operators/checks.hpp"
#include "operators/window.hpp"

namespace cleat {

using namespace detail;

namespace {

Window window_of(const TensorInfo& src, const TensorInfo& weights, const Conv2dOptions& options) {
    const Dims kernel{weights.shape[2], weights.shape[3]};
    return slide_window(src, {"the kernel of weights", kernel, options.strides, options.pads, options.dilations});
}

Operands infer_outputs(const Operands& operands, const Conv2dOptions& options) {
    const DataType type = common_float_type(operands, Slot::src);
    check_activation(options.activation);
    const TensorInfo& src = with_rank(operands, Slot::src, 4, "[N,IC,H,W]");
    const TensorInfo& weights = with_rank(operands, Slot::weights, 4, "[OC,IC/group,kh,kw]");
    const std::int64_t inputs = src.shape[1];
    const std::int64_t outputs = weights.shape[0];
    if (options.group < 1 || options.group > max_elements || inputs % options.group != 0 ||
        outputs % options.group != 0)
        refuse("group must be positive and divide the {} channels of src and the {} filters of weights, got {}", inputs,
               outputs, options.group);
    if (weights.shape[1] != inputs / options.group)
        refuse("weights must have {} input channels (those of src over group), got {}", inputs / options.group,
               to_string(weights.shape));

    const Window window = window_of(src, weights, options);
    const Dims shape{src.shape[0], outputs, window.y.output, window.x.output};
    check_shape(operands, Slot::bias, {outputs});
    check_shape(operands, Slot::residual, shape);
    return {{Slot::dst, dense_like(src, shape, type)}};
}

bool has_channels_innermost(const TensorInfo& images) { return images.shape[1] == 1 || images.strides[1] == 1; }

bool is_pixel_matrix(const TensorInfo& images) { return has_channels_innermost(images) && pixel_stride(images); }

/// The kernels work on channels-last images; any other layout goes through the workspace.
void build(Builder& builder, const Conv2dOptions& options) {
    const auto channels_last = [](const View& view) {
        return TensorInfo::channels_last(view.info.shape, view.info.type);
    };
    const auto input = [&](Slot slot, bool (*is_fit)(const TensorInfo&)) {
        const View view = builder.operand(slot);
        return !view || is_fit(view.info) ? view : copied_to(builder, view, channels_last(view));
    };
    const View dst = builder.operand(Slot::dst);
    const View weights = builder.operand(Slot::weights);
    const Convolution job{
        .src = input(Slot::src, has_channels_innermost),
        .weights = weights,
        .bias = builder.operand(Slot::bias),
        .residual = input(Slot::residual, is_pixel_matrix),
        .dst = is_pixel_matrix(dst.info) ? dst : builder.scratch(channels_last(dst)),
        .window = window_of(builder.operand(Slot::src).info, weights.info, options),
        .groups = options.group,
        .activation = options.activation,
    };
    build_best(builder, convolution_variants(), job);
    if (job.dst.storage != dst.storage)
        launch_copy(builder, job.dst, dst);
}

} // namespace

const Declaration& Conv2d::declaration() {
    static const Defined<Options> conv2d{{
        .name = "conv2d",
        .summary = "2-D convolution with fused bias, residual and activation",
        .inputs = {{Slot::src, "[N,IC,H,W]"},
                   {Slot::weights, "[OC,IC/group,kh,kw]"},
                   {Slot::bias, "[OC]", optional},
                   {Slot::residual, "[N,OC,OH,OW], added before the activation", optional}},
        .outputs = {{.slot = Slot::dst, .help = "[N,OC,OH,OW]", .in_place_of = {Slot::residual}}},
        .options = {{"strides", &Options::strides, "height, width"},
                    {"pads", &Options::pads, "top, left, bottom, right"},
                    {"dilations", &Options::dilations, "height, width"},
                    {"group", &Options::group, "divides both IC and OC; IC makes it depthwise"},
                    {"activation", &Options::activation, "applied last; any kind of unary"}},
        .variants = names_of(convolution_variants()),
        .infer = infer_outputs,
        .build = build,
    }};
    return conv2d;
}

} // namespace cleat
