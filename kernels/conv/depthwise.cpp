#include "kernels/conv/depthwise.hpp"

#include "cl_kernels/args/depthwise.h"
#include "helpers/arithmetic.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/movement/copy.hpp"

#include <algorithm>

namespace cleat::detail {
namespace {

/// Makes `weights` a channels-last `[1,C,kh,kw]`, and `bias` and the multipliers `[1,C]`, so that all have their
/// channels on axis 1.
Convolution with_channels_aligned(Builder& builder, Convolution job) {
    job.weights.info = select_axes(job.weights.info, {1, 0, 2, 3});
    if (const View given = job.weights; given.info.strides[1] != 1) {
        TensorInfo layout =
            TensorInfo::channels_last(given.info.shape, given.info.type).quantized(given.info.quantization);
        layout.constant = given.info.constant;
        job.weights = scratch_with_bias(builder, layout, job.bias);
        launch_copy(builder, given, job.weights);
    }
    job.bias = for_every_batch(job.bias);
    job.stage.multipliers = for_every_batch(job.stage.multipliers);
    return job;
}

/// The strips of a wide window take so long that a small image is done sooner without them.
std::int64_t strip_of(const Convolution& job, const KernelConfig& config) {
    const WindowAxis& x = job.window.x;
    const bool is_small = !config.cpu && x.kernel_size > 3 && job.dst.info.elements() < 1 << 19;
    if (x.dilation > 1 || x.stride > 2 || is_small)
        return 1;
    // A wide window is bound by its loads, of which a longer strip shares more. Past 5, its registers cost more.
    const bool is_long =
        !config.cpu && x.stride == 1 && x.kernel_size > 3 && x.kernel_size <= 5 && job.dst.info.elements() >= 1 << 21;
    return !is_long ? 4 : round_up(x.output, 7) < round_up(x.output, 8) ? 7 : 8;
}

std::int64_t strip_count(const Convolution& job, const KernelConfig& config) {
    const Dims& out = job.dst.info.shape;
    return out[0] * (out[1] / config.lanes) * out[2] * ceil_div(out[3], strip_of(job, config));
}

/// All but the output stage.
DepthwiseArgs bind_depthwise(ProgramSource& program, const Convolution& job, const KernelConfig& config) {
    const auto [y, x] = job.window;
    const Dims& out = job.dst.info.shape;
    const View& multipliers = job.stage.multipliers;
    // The window's size is a define because a row of it lives in registers.
    program.define("KERNEL_HEIGHT", y.kernel_size)
        .define("KERNEL_WIDTH", x.kernel_size)
        .define("ALWAYS_LOADS", x.kernel_size > 3 && strip_of(job, config) > 1 && job.src.info.elements() > 0 ? 1 : 0)
        .define("STRIP", strip_of(job, config))
        .define("STRIDE", strip_of(job, config) > 1 ? x.stride : 1);
    return {
        .count = to_uint(strip_count(job, config)),
        .vectors = fast_divisor(out[1] / config.lanes),
        .rows = fast_divisor(out[2]),
        .strips = fast_divisor(ceil_div(out[3], strip_of(job, config))),
        .y = y,
        .x = x,
        .src = image_strides(job.src),
        .weights = image_strides(job.weights),
        .residual = image_strides(job.residual),
        .dst = image_strides(job.dst),
        .bias_stride = job.bias ? to_uint(job.bias.info.strides[1]) : 0,
        .multiplier_stride = multipliers ? to_uint(multipliers.info.strides[1]) : 0,
        .src_zero_point = job.src.info.quantization.zero_point(),
        .weights_zero_point = job.weights.info.quantization.zero_point(),
        .has_bias = job.bias ? 1 : 0,
        .has_residual = job.residual ? 1 : 0,
        .stage = {},
    };
}

void launch_depthwise(Builder& builder, const Convolution& job) {
    // A row of a wide window, or integers, would not leave the registers for eight lanes.
    const bool is_light = is_float(job.dst.info.type) && job.window.x.kernel_size <= 3;
    const std::size_t widest = std::max(size_of(job.src.info.type), size_of(job.dst.info.type));
    KernelConfig config = KernelConfig::of(builder, is_light ? widest : sizeof(float));
    config = config.narrowed_to_fit({job.src, job.weights, job.bias, job.residual, job.dst}, 1);
    config.group_size =
        config.cpu ? 1 : std::min<std::int64_t>(config.group_size, 64); // A small image then reaches more units.

    ProgramSource program = config.program("conv/depthwise.cl");
    program.define("C_TYPE", to_string((job.residual ? job.residual : job.dst).info.type));
    DepthwiseArgs args = bind_depthwise(program, job, config);
    KernelCall call{"depthwise",
                    config.cpu && args.count > 0 ? job.dst.info.shape[0] * job.dst.info.shape[2]
                                                 : config.groups_for(args.count),
                    {job.src, job.weights, job.bias, job.stage.multipliers, job.residual},
                    {job.dst}};
    args.stage = job.stage.bind(program, call, config, {job.src, job.weights, job.bias, job.dst, 1});
    builder.launch(program, call, args);
}

class DepthwiseProducer final : public Producer {
public:
    explicit DepthwiseProducer(Convolution job) : job_{std::move(job)} {}

    void launch_alone(Builder& builder) const override { launch_convolution(builder, job_); }

    [[nodiscard]] std::optional<std::int64_t> groups_beside(const MatMul& product,
                                                            const KernelConfig& config) const override {
        const DataType type = product.a.info.type;
        const auto has_type = [&](const View& view) { return !view || view.info.type == type; };
        // Weights of several taps are copied, unless they are channels-last already.
        const View weights =
            job_.weights.info.strides[0] == 1 ? job_.weights.as(select_axes(job_.weights.info, {1, 0, 2, 3})) : View{};
        const bool can =
            !job_.residual && job_.window.x.kernel_size <= 3 && job_.weights.info.elements() > 0 &&
            std::ranges::all_of(std::array{job_.src, job_.weights, job_.bias, job_.dst, product.b, product.bias},
                                has_type) &&
            config.narrowed_to_fit({job_.src, weights, for_every_batch(job_.bias), job_.dst}, 1).lanes ==
                config.lanes &&
            config.lanes > 1;
        return can ? std::optional{config.groups_for(strip_count(job_, config))} : std::nullopt;
    }

    [[nodiscard]] Part join(Builder& builder, ProgramSource& program, std::vector<View>& operands,
                            const KernelConfig& config) const override {
        const Convolution job = with_channels_aligned(builder, job_);
        program.first_file = "conv/separable.cl";
        DepthwiseArgs args = bind_depthwise(program, job, config);
        args.stage.expression = job.stage.epilogue.bind(program, operands, "PROLOGUE", config, job.dst, 1);
        return {config.groups_for(args.count), job.src, job.weights, job.bias, job.dst, bytes_of_scalars(args)};
    }

private:
    Convolution job_;
};

} // namespace

MaybeRejection check_depthwise(const Device& /*device*/, const Convolution& job) {
    if (job.weights.info.shape[1] != 1)
        return cannot("more than one input channel to a group");
    if (job.weights.info.shape[0] > 8 * job.groups)
        return cannot("more than 8 output channels to a group");
    if (job.window.x.kernel_size < 1 || job.window.x.kernel_size > 32)
        return cannot("a kernel that is not 1 to 32 wide");
    if (is_byte(job.src.info.type) && job.weights.info.elements() / job.weights.info.shape[0] > longest_integer_sum)
        return cannot("a window whose sum may pass 32 bits");
    return std::nullopt;
}

// A channel multiplier makes several depthwise convolutions, whose outputs interleave.
void build_depthwise(Builder& builder, const Convolution& job) {
    const Convolution all = with_channels_aligned(builder, job);
    const std::int64_t multiplier = job.dst.info.shape[1] / job.groups;
    for (std::int64_t first = 0; first < multiplier; ++first) {
        Convolution part = all;
        for (View* view : {&part.weights, &part.bias, &part.stage.multipliers, &part.residual, &part.dst})
            *view = view->slice(1, first, job.groups, multiplier);
        launch_depthwise(builder, part);
    }
}

std::shared_ptr<const Producer> depthwise_producer(Convolution job) {
    return std::make_shared<DepthwiseProducer>(std::move(job));
}

} // namespace cleat::detail
