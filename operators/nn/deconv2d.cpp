#include <cleat/nn/deconv2d.hpp>

#include "helpers/arithmetic.hpp"
#include "helpers/declaration/definition.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/activation.hpp"
#include "kernels/conv/conv2d.hpp"
#include "kernels/movement/copy.hpp"
#include "operators/checks.hpp"
#include "operators/product.hpp"
#include "operators/window.hpp"

#include <array>
#include <numeric>

namespace cleat {

using namespace detail;

namespace {

constexpr std::int64_t max_phases = 4096;

std::int64_t output_size(const TensorInfo& src, const TensorInfo& weights, const Deconv2dOptions& options,
                         std::size_t axis) {
    const std::int64_t size = (src.shape[2 + axis] - 1) * options.strides[axis] + options.output_padding[axis] +
                              extent(weights.shape[2 + axis], options.dilations[axis]);
    if (size > max_elements)
        refuse("strides and dilations make a side of {}, past the limit of {}", size, max_elements);
    if (options.pads[axis] + options.pads[axis + 2] >= size)
        refuse("pads must leave some of a side of {}, got {}", size, to_string(options.pads));
    return size - options.pads[axis] - options.pads[axis + 2];
}

void check_options(const Deconv2dOptions& options) {
    check_list("strides", options.strides, 2, 1);
    check_list("pads", options.pads, 4, 0);
    check_list("dilations", options.dilations, 2, 1);
    check_list("output_padding", options.output_padding, 2, 0);
    if (options.strides[0] * options.strides[1] > max_phases)
        refuse("the product of strides is limited to {}, got {}", max_phases, to_string(options.strides));
    for (const std::size_t axis : {0, 1})
        if (options.output_padding[axis] >= std::max(options.strides[axis], options.dilations[axis]))
            refuse("output_padding must be less than the stride or the dilation, got {}",
                   to_string(options.output_padding));
}

Operands infer_deconv2d(const Operands& operands, const Deconv2dOptions& options) {
    checked_choice("math", options.math);
    const TensorInfo& src = with_rank(operands, Slot::src, 4, "[N,IC,H,W]");
    const TensorInfo& weights = with_rank(operands, Slot::weights, 4, "[IC,OC/group,kh,kw]");
    check_options(options);
    check_list("the plane of src", {src.shape[2], src.shape[3]}, 2, 1);
    check_list("the kernel of weights", {weights.shape[2], weights.shape[3]}, 2, 1);
    if (options.group < 1 || options.group > max_elements || src.shape[1] % options.group != 0)
        refuse("group must be positive and divide the {} channels of src, got {}", src.shape[1], options.group);
    if (weights.shape[0] != src.shape[1])
        refuse("weights must start with the {} channels of src, got {}", src.shape[1], to_string(weights.shape));

    const Dims shape{src.shape[0], weights.shape[1] * options.group, output_size(src, weights, options, 0),
                     output_size(src, weights, options, 1)};
    return convolution_output(operands, shape, 1, options.activation, options.rounding);
}

/// Along one axis, the outputs `phase`, `phase + stride`, ... meet real inputs under the same few taps. They are a
/// plain convolution by those taps, which never multiplies by an inserted zero.
struct Phase {
    WindowAxis window;
    /// Among the weights as they are given. The convolution takes them in reverse.
    std::int64_t first_tap = 0, tap_step;

    Phase(const Convolution& whole, const Deconv2dOptions& options, std::size_t axis, std::int64_t phase) {
        const std::int64_t stride = options.strides[axis];
        const std::int64_t dilation = options.dilations[axis];
        const std::int64_t kernel = whole.weights.info.shape[2 + axis];
        // Where flipped tap 0 of the phase's first output lies among the inputs set `stride` apart.
        const std::int64_t start = phase + options.pads[axis] - (kernel - 1) * dilation;
        tap_step = stride / std::gcd(stride, dilation);
        std::int64_t flipped_tap = 0;
        while (flipped_tap < tap_step && (start + flipped_tap * dilation) % stride != 0)
            ++flipped_tap;
        const std::int64_t taps =
            flipped_tap < std::min(tap_step, kernel) ? ceil_div(kernel - flipped_tap, tap_step) : 0;
        if (taps > 0)
            first_tap = (kernel - 1 - flipped_tap) % tap_step;
        else
            flipped_tap = 0;
        window = {.input = to_int(whole.src.info.shape[2 + axis]),
                  .output = to_int(ceil_div(whole.dst.info.shape[2 + axis] - phase, stride)),
                  .kernel_size = to_int(taps),
                  .stride = 1,
                  .dilation = to_int(dilation * tap_step / stride),
                  .pad_before = to_int(-(start + flipped_tap * dilation) / stride),
                  .pad_after = 0};
    }
};

/// If the phases along an axis differ only in their taps, and in where their windows start, by even steps.
std::optional<PhaseAxis> as_even_steps(std::span<const Phase> phases) {
    const WindowAxis& first = phases.front().window;
    const std::int64_t shift = phases.size() > 1 ? std::int64_t{first.pad_before} - phases[1].window.pad_before : 0;
    for (std::int64_t index = 0; const Phase& phase : phases)
        if (phase.window.output != first.output || phase.window.kernel_size != first.kernel_size ||
            phase.window.pad_before != first.pad_before - shift * index++)
            return std::nullopt;
    return PhaseAxis{std::ssize(phases), shift};
}

/// For a convolution's `[OC,IC/group,kh,kw]`, with `times` the output channels of `[IC,OC/group,kh,kw]`. In memory they
/// are `[kh,kw,IC/group,OC]`, which most kernels read as it is.
View room_for_taps(Builder& builder, const Convolution& whole, const Window& window, std::int64_t times) {
    const TensorInfo& weights = whole.weights.info;
    TensorInfo layout = dense({times * whole.groups * weights.shape[1], weights.shape[0] / whole.groups,
                               window.y.kernel_size, window.x.kernel_size},
                              weights.type, {2, 3, 1, 0});
    layout.constant = weights.constant;
    layout.quantization = weights.quantization;
    return builder.scratch(layout);
}

/// Those of one phase, turned half a turn.
void copy_taps(Builder& builder, const Convolution& whole, const Phase& y, const Phase& x, const View& taps) {
    const Dims &by = whole.weights.info.strides, &to = taps.info.strides;
    const std::int64_t inputs = taps.info.shape[1], outputs = whole.weights.info.shape[1];
    const Dims grouped{whole.groups, outputs, inputs, y.window.kernel_size, x.window.kernel_size};
    launch_reverse(builder,
                   whole.weights.restrided(grouped,
                                           {inputs * by[0], by[1], by[0], y.tap_step * by[2], x.tap_step * by[3]},
                                           y.first_tap * by[2] + x.first_tap * by[3]),
                   taps.restrided(grouped, {outputs * to[0], to[0], to[1], to[2], to[3]}), {3, 4});
}

void launch_together(Builder& builder, const Convolution& whole, std::span<const Phase> down,
                     std::span<const Phase> across, const Phases& phases) {
    Convolution all = whole;
    all.window = {down[0].window, across[0].window};
    all.phases = phases;
    all.weights = room_for_taps(builder, whole, all.window, phases.count());
    const std::int64_t channels = whole.dst.info.shape[1];
    for (std::int64_t index = 0; const Phase& y : down)
        for (const Phase& x : across)
            copy_taps(builder, whole, y, x, all.weights.slice(0, channels * index++, channels));
    launch_convolution(builder, std::move(all));
}

void launch_one_by_one(Builder& builder, const Convolution& whole, std::span<const Phase> down,
                       std::span<const Phase> across) {
    for (std::int64_t row = 0; row < std::ssize(down); ++row)
        for (std::int64_t column = 0; column < std::ssize(across); ++column) {
            Convolution part = whole;
            part.window = {down[row].window, across[column].window};
            part.weights = room_for_taps(builder, whole, part.window, 1);
            copy_taps(builder, whole, down[row], across[column], part.weights);
            const auto own_pixels = [&](const View& images) {
                return images.slice(2, row, part.window.y.output, std::ssize(down))
                    .slice(3, column, part.window.x.output, std::ssize(across));
            };
            part.dst = own_pixels(whole.dst);
            for (View& operand : part.stage.epilogue.expression.operands)
                operand = own_pixels(operand);
            launch_convolution(builder, std::move(part));
        }
}

void build_deconv2d(Builder& builder, const Deconv2dOptions& options) {
    const View src = builder.operand(Slot::src);
    const View weights = builder.operand(Slot::weights);
    const View dst = builder.operand(Slot::dst);
    Convolution whole{
        .src = with_channels_innermost(builder, src),
        .weights = with_one_zero_point(builder, weights),
        .bias = builder.operand(Slot::bias),
        .residual = {},
        .dst = dst,
        .window = {},
        .groups = options.group,
        .stage = OutputStage::of(builder, src.info, weights.info, dst.info, dst.info.shape[1], options.activation,
                                 options.rounding),
        .math = options.math,
    };
    take_addends(whole, false);
    std::array<std::vector<Phase>, 2> phases;
    for (const std::size_t axis : {0, 1})
        for (std::int64_t phase = 0; phase < std::min(options.strides[axis], dst.info.shape[2 + axis]); ++phase)
            phases[axis].emplace_back(whole, options, axis, phase);
    const std::optional<PhaseAxis> y = as_even_steps(phases[0]), x = as_even_steps(phases[1]);
    // The depthwise kernels and Winograd's take one phase at a time.
    if (y && x && options.group == 1 && src.info.shape[1] > 1 && options.math != Math::winograd)
        launch_together(builder, whole, phases[0], phases[1], {*y, *x});
    else
        launch_one_by_one(builder, whole, phases[0], phases[1]);
}

} // namespace

const Declaration& Deconv2d::declaration() {
    static const Defined<Options> deconv2d{{
        .name = "deconv2d",
        .summary = "2-D transposed convolution with fused bias and activation",
        .types = convolution_types,
        .workspace = "The weights, flipped and packed; Persistent if they are constant. Copies of src and dst, "
                     "unless they are channels-last.",
        .limits = "The product of strides is at most 4096: each phase of them may take a launch.",
        .inputs = {{Slot::src, "[N,IC,H,W]"},
                   {.slot = Slot::weights,
                    .help = "[IC,OC/group,kh,kw]; may be quantized along axis 1",
                    .per_axis = true},
                   {Slot::bias, "[OC]", optional}},
        .outputs = {{Slot::dst, "[N,OC,OH,OW]"}},
        .options = {{"strides", &Options::strides, "height, width"},
                    {"pads", &Options::pads, "taken off dst: top, left, bottom, right"},
                    {"dilations", &Options::dilations, "height, width"},
                    {"group", &Options::group, "divides IC"},
                    {"output_padding", &Options::output_padding, "added at the bottom and right"},
                    {"activation", &Options::activation, "applied last; any kind of unary, or for integers a clamp"},
                    {"rounding", &Options::rounding, "of the requantization: once as in ONNX, or twice as in TFLite"},
                    {"math", &Options::math, math_help}},
        .variants = names_of(convolution_variants()),
        .infer = infer_deconv2d,
        .build = build_deconv2d,
    }};
    return deconv2d;
}

} // namespace cleat
