#include "kernels/conv/conv2d.hpp"

#include "helpers/tensor/layout.hpp"
#include "kernels/arguments.hpp"
#include "kernels/conv/depthwise.hpp"
#include "kernels/conv/stem.hpp"
#include "kernels/conv/winograd.hpp"
#include "kernels/movement/copy.hpp"

#include <utility>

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
MatMul groups_as_matmul(const Convolution& job) {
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
        .phases = job.phases,
        .stage = job.stage,
        .math = job.math,
        .producer = job.producer,
    };
    product.stage.multipliers = by_group(job.stage.multipliers, job.groups);
    if (!pixel_stride(job.dst.info)) {
        const PixelGaps& gaps = product.dst_gaps.emplace(gaps_in(job.dst.info));
        for (const std::int64_t gap : {gaps.after_line, gaps.after_image})
            product.dst.info.alignment = alignment_after(product.dst.info, gap);
    }
    if (is_pointwise(job.window.y) && is_pointwise(job.window.x) && !job.phases.shift() && pixel_stride(job.src.info)) {
        product.a = pixel_matrix(job.src, job.groups);
        product.window.reset();
    }
    return product;
}

/// The same, or one for each phase.
MatMul as_matmul(const Convolution& job) {
    if (job.phases.count() == 1)
        return groups_as_matmul(job);
    const PhaseAxis &y = job.phases.y, &x = job.phases.x;
    Convolution first = job;
    first.weights = job.weights.slice(0, 0, job.dst.info.shape[1]);
    first.dst = job.dst.slice(2, 0, job.window.y.output, y.count).slice(3, 0, job.window.x.output, x.count);
    MatMul product = groups_as_matmul(first);

    const auto for_each_phase = [&](View& view, std::int64_t down, std::int64_t across) {
        const TensorInfo one = view.at(0, 0).info;
        view =
            view.restrided(followed_by({y.count, x.count}, 2, one.shape), followed_by({down, across}, 2, one.strides));
    };
    for_each_phase(product.a, 0, 0);
    for_each_phase(product.b, x.count * product.b.info.strides[0], product.b.info.strides[0]);
    for_each_phase(product.dst, job.dst.info.strides[2], job.dst.info.strides[3]);
    product.bias = for_every_batch(job.bias);
    product.stage.multipliers = for_every_batch(job.stage.multipliers);
    return product;
}

} // namespace

const Variants<Convolution>& convolution_variants() {
    static const Variants<Convolution> all = [] {
        Variants<Convolution> variants{{"gpu-depthwise-sliding", build_sliding_depthwise, check_sliding_depthwise},
                                       {"gpu-depthwise", build_depthwise, check_depthwise},
                                       {"cpu-depthwise", build_depthwise, check_depthwise},
                                       winograd_family("gpu-winograd"),
                                       winograd_family("cpu-winograd")};
        append_variants(variants, Variants<MatMul>{{"wgmma-stem", build_stem, check_stem}}, as_matmul);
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
    // Only the products take one, and they must read it where it writes.
    if (job.producer &&
        (job.src.info.shape[1] == 1 || !has_channels_innermost(job.src.info) || dst.info.elements() == 0))
        std::exchange(job.producer, {})->launch_alone(builder);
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
