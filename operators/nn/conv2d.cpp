#include <cleat/nn/conv2d.hpp>

#include "helpers/declaration/definition.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/activation.hpp"
#include "kernels/conv/depthwise.hpp"
#include "operators/checks.hpp"
#include "operators/product.hpp"
#include "operators/window.hpp"

namespace cleat {

using namespace detail;

namespace {

Window window_of(const TensorInfo& src, const TensorInfo& weights, const Conv2dOptions& options) {
    const Dims kernel{weights.shape[2], weights.shape[3]};
    return slide_window(src, {"the kernel of weights", kernel, options.strides, options.pads, options.dilations});
}

Operands infer_conv2d(const Operands& operands, const Conv2dOptions& options) {
    checked_choice("math", options.math);
    const TensorInfo& src = with_rank(operands, Slot::src, 4, "[N,IC,H,W]");
    const TensorInfo& weights = with_rank(operands, Slot::weights, 4, "[OC,IC/group,kh,kw]");
    check_groups(src, weights, options.group);

    const Window window = window_of(src, weights, options);
    const Dims shape{src.shape[0], weights.shape[0], window.y.output, window.x.output};
    check_shape(operands, Slot::residual, shape);
    if (is_byte(src.type) && operands.find(Slot::residual) != nullptr)
        refuse("residual needs a floating-point src, got {}", to_string(src.type));
    return convolution_output(operands, shape, 0, options.activation, options.rounding);
}

std::shared_ptr<const Producer> producer_before_conv2d(const ProducerCall& call) {
    if (call.kind != &Conv2d::declaration())
        return producer_of(call);
    const auto options = call.options_as<Conv2dOptions>();
    const Arguments& operands = call.operands;
    return depthwise_producer({
        .src = operands[Slot::src],
        .weights = operands[Slot::weights],
        .bias = operands[Slot::bias],
        .residual = operands[Slot::residual],
        .dst = operands[Slot::dst],
        .window = window_of(operands[Slot::src].info, operands[Slot::weights].info, options),
        .groups = options.group,
        .stage = {.epilogue = {chain(expression_of(options.activation), call.epilogue), operands[Slot::dst]}},
    });
}

void build_conv2d(Builder& builder, const Conv2dOptions& options) {
    const View src = builder.operand(Slot::src);
    const View weights = builder.operand(Slot::weights);
    const View dst = builder.operand(Slot::dst);
    Convolution job{
        .src = src,
        .weights = with_one_zero_point(builder, weights),
        .bias = builder.operand(Slot::bias),
        .residual = builder.operand(Slot::residual),
        .dst = dst,
        .window = window_of(src.info, weights.info, options),
        .groups = options.group,
        .stage = OutputStage::of(builder, src.info, weights.info, dst.info, dst.info.shape[1], options.activation,
                                 options.rounding),
        .math = options.math,
        .producer = producer_before_conv2d(builder.fusion().producer),
    };
    take_addends(job, true);
    launch_convolution(builder, std::move(job));
}

} // namespace

const Declaration& Conv2d::declaration() {
    static const Defined<Options> conv2d{{
        .name = "conv2d",
        .summary = "2-D convolution with fused bias, residual and activation",
        .types = convolution_types,
        .workspace = "As for gemm_lowp, with weights for b. A copy of each image that is not channels-last. Under "
                     "Winograd, transformed weights and images.",
        .limits = "An integer convolution takes no residual.",
        .inputs = {{Slot::src, "[N,IC,H,W]"},
                   {.slot = Slot::weights, .help = "[OC,IC/group,kh,kw]; may be quantized along OC", .per_axis = true},
                   {Slot::bias, "[OC]", optional},
                   {Slot::residual, "[N,OC,OH,OW], added before the activation", optional}},
        .outputs = {{.slot = Slot::dst, .help = "[N,OC,OH,OW]", .in_place_of = {Slot::residual}}},
        .options = {{"strides", &Options::strides, "height, width"},
                    {"pads", &Options::pads, "top, left, bottom, right"},
                    {"dilations", &Options::dilations, "height, width"},
                    {"group", &Options::group, "divides both IC and OC; IC makes it depthwise"},
                    {"activation", &Options::activation, "applied last; any kind of unary, or for integers a clamp"},
                    {"rounding", &Options::rounding, "of the requantization: once as in ONNX, or twice as in TFLite"},
                    {"math", &Options::math, math_help}},
        .variants = names_of(convolution_variants()),
        .infer = infer_conv2d,
        .build = build_conv2d,
    }};
    return conv2d;
}

} // namespace cleat
