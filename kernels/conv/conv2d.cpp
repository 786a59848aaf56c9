#include "kernels/conv/conv2d.hpp"

#include "cl_kernels/args/depthwise.h"
#include "helpers/arithmetic.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/arguments.hpp"
#include "kernels/conv/winograd.hpp"
#include "kernels/gemm/matmul.hpp"
#include "kernels/movement/copy.hpp"

namespace cleat::detail {
namespace {

/// The stride from one pixel of `[N,C,H,W]` to the next, if it is the same throughout.
std::optional<std::int64_t> pixel_stride(const TensorInfo& images) { return merged_stride(images, {0, 2, 3}); }

bool has_channels_innermost(const TensorInfo& images) { return images.shape[1] == 1 || images.strides[1] == 1; }

bool is_pixel_matrix(const TensorInfo& images) { return has_channels_innermost(images) && pixel_stride(images); }

TensorInfo channels_last(const View& images) {
    return TensorInfo::channels_last(images.info.shape, images.info.type).quantized(images.info.quantization);
}

/// `[C]` as `[group, channel in the group]`.
View by_group(const View& row, std::int64_t groups) {
    if (!row)
        return {};
    const std::int64_t channels = row.info.shape[0] / groups;
    return row.restrided({groups, channels}, {channels * row.info.strides[0], row.info.strides[0]});
}

/// `[N,C,H,W]` as `[group, pixel, channel in the group]`. Pixels that are not evenly spaced need their `gaps_in` too.
View pixel_matrix(const View& images, std::int64_t groups) {
    if (!images)
        return {};
    const Dims& shape = images.info.shape;
    const std::int64_t channels = shape[1] / groups;
    const std::int64_t stride = images.info.strides[1];
    return images.restrided({groups, shape[0] * shape[2] * shape[3], channels},
                            {channels * stride, pixel_stride(images.info).value_or(images.info.strides[3]), stride});
}

PixelGaps gaps_in(const TensorInfo& images) {
    const Dims &shape = images.shape, &by = images.strides;
    return {shape[3], shape[2], by[2] - shape[3] * by[3], by[0] - shape[2] * by[2]};
}

bool is_pointwise(const WindowAxis& axis) {
    return axis.kernel_size == 1 && axis.stride == 1 && axis.pad_before == 0 && axis.output == axis.input;
}

/// One product for each group, of pixels by output channels.
MatMul as_matmul(const Convolution& job) {
    const Dims& in = job.src.info.shape;
    const Dims& by = job.src.info.strides;
    const Dims& kernel = job.weights.info.shape;
    const Dims& kernel_by = job.weights.info.strides;
    const std::int64_t outputs = kernel[0] / job.groups;

    MatMul product{
        .a = job.src.restrided({job.groups, in[0], kernel[1], in[2], in[3]},
                               {kernel[1] * by[1], by[0], by[1], by[2], by[3]}),
        .b = job.weights.restrided({job.groups, kernel[2], kernel[3], kernel[1], outputs},
                                   {outputs * kernel_by[0], kernel_by[2], kernel_by[3], kernel_by[1], kernel_by[0]}),
        .bias = by_group(job.bias, job.groups),
        .c = pixel_matrix(job.residual, job.groups),
        .dst = pixel_matrix(job.dst, job.groups),
        .window = job.window,
        .stage = job.stage,
        .math = job.math,
    };
    product.stage.multipliers = by_group(job.stage.multipliers, job.groups);
    if (!pixel_stride(job.dst.info)) {
        const PixelGaps& gaps = product.dst_gaps.emplace(gaps_in(job.dst.info));
        for (const std::int64_t gap : {gaps.after_line, gaps.after_image})
            product.dst.info.alignment = alignment_after(product.dst.info, gap);
    }
    if (is_pointwise(job.window.y) && is_pointwise(job.window.x) && pixel_stride(job.src.info)) {
        product.a = pixel_matrix(job.src, job.groups);
        product.window.reset();
    }
    return product;
}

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

/// `weights` are `[1,C,kh,kw]` and `bias` and the multipliers are `[1,C]`, so that all have their channels on axis 1.
void launch_depthwise(Builder& builder, const Convolution& job) {
    const auto [y, x] = job.window;
    // A row of a wide window, or integers, would not leave the registers for eight lanes.
    const bool is_light = is_float(job.dst.info.type) && x.kernel_size <= 3;
    const std::size_t widest = std::max(size_of(job.src.info.type), size_of(job.dst.info.type));
    KernelConfig config = KernelConfig::of(builder, is_light ? widest : sizeof(float));
    config = config.narrowed_to_fit({job.src, job.weights, job.bias, job.residual, job.dst}, 1);
    config.group_size = std::min<std::int64_t>(config.group_size, 64); // A small image then reaches more units.
    const bool shares_loads = x.dilation == 1 && x.stride <= 2;
    const std::int64_t strip = shares_loads ? 4 : 1;

    const Dims& out = job.dst.info.shape;
    const std::int64_t vectors = out[1] / config.lanes;
    const std::int64_t strips = ceil_div(out[3], strip);
    const View& multipliers = job.stage.multipliers;
    // The window's size is a define because a row of it lives in registers.
    ProgramSource program = config.program("conv/depthwise.cl");
    program.define("C_TYPE", to_string((job.residual ? job.residual : job.dst).info.type))
        .define("KERNEL_HEIGHT", y.kernel_size)
        .define("KERNEL_WIDTH", x.kernel_size)
        .define("ALWAYS_LOADS", x.kernel_size > 3 && job.src.info.elements() > 0 ? 1 : 0)
        .define("STRIP", strip)
        .define("STRIDE", shares_loads ? x.stride : 1);
    const std::int64_t count = out[0] * strips * out[2] * vectors;
    KernelCall call{
        "depthwise", config.groups_for(count), {job.src, job.weights, job.bias, multipliers, job.residual}, {job.dst}};
    const DepthwiseArgs args{
        .count = to_uint(count),
        .vectors = fast_divisor(vectors),
        .rows = fast_divisor(out[2]),
        .strips = fast_divisor(strips),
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
        .stage = job.stage.bind(program, call, config, {job.src, job.weights, job.bias, job.dst, 1}),
    };
    builder.launch(program, call, args);
}

/// A channel multiplier makes several depthwise convolutions, whose outputs interleave.
void build_depthwise(Builder& builder, const Convolution& job) {
    View weights = job.weights.as(select_axes(job.weights.info, {1, 0, 2, 3}));
    if (weights.info.strides[1] != 1)
        weights = copied_to(builder, weights, channels_last(weights));

    const std::int64_t multiplier = job.dst.info.shape[1] / job.groups;
    for (std::int64_t first = 0; first < multiplier; ++first) {
        const auto own = [&](const View& view) { return view.slice(1, first, job.groups, multiplier); };
        OutputStage stage = job.stage;
        stage.multipliers = own(for_every_batch(stage.multipliers));
        launch_depthwise(builder, {job.src, own(weights), own(for_every_batch(job.bias)), own(job.residual),
                                   own(job.dst), job.window, job.groups, stage});
    }
}

} // namespace

const Variants<Convolution>& convolution_variants() {
    static const Variants<Convolution> all = [] {
        Variants<Convolution> variants{{"gpu-depthwise", build_depthwise, check_depthwise},
                                       {"cpu-depthwise", build_depthwise, check_depthwise},
                                       winograd_family("gpu-winograd"),
                                       winograd_family("cpu-winograd")};
        append_variants(variants, matmul_variants(), as_matmul);
        return variants;
    }();
    return all;
}

View with_channels_innermost(Builder& builder, const View& images) {
    return has_channels_innermost(images.info) ? images : copied_to(builder, images, channels_last(images));
}

void take_addends(Convolution& job, bool takes_residual) {
    Expression& epilogue = job.stage.epilogue.expression;
    const auto is_by_channel = [](const TensorInfo& info) {
        return select_axes(info, {0, 2, 3}).bytes() == size_of(info.type) && has_channels_innermost(info);
    };
    if (const View bias = job.bias ? View{} : take_addend(epilogue, is_by_channel))
        job.bias = bias.as(select_axes(bias.info, {1}));
    if (takes_residual && !job.residual)
        job.residual = take_addend(epilogue, is_pixel_matrix);
}

void launch_convolution(Builder& builder, Convolution job) {
    const View dst = job.dst;
    job.src = with_channels_innermost(builder, job.src);
    if (job.residual && !is_pixel_matrix(job.residual.info))
        job.residual = copied_to(builder, job.residual, channels_last(job.residual));
    if (!has_channels_innermost(dst.info))
        job.dst = builder.scratch(channels_last(dst));
    job.stage.epilogue.tensor = job.dst;
    build_best(builder, convolution_variants(), job);
    if (job.dst.storage != dst.storage)
        launch_copy(builder, job.dst, dst);
}

} // namespace cleat::detail
