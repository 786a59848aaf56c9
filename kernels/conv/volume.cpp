#include "kernels/conv/volume.hpp"

#include "helpers/tensor/layout.hpp"
#include "kernels/movement/copy.hpp"
#include "kernels/movement/resample.hpp"

namespace cleat::detail {

namespace {

View permuted(const View& view, const Dims& order) { return view.as(select_axes(view.info, order)); }

/// `[N,C,D,H,W]` as `[N,D,C,H,W]`, and that as `[N D,C,H,W]`.
View depth_first(const View& volumes) { return permuted(volumes, {0, 2, 1, 3, 4}); }
Dims slices_of(const Dims& volumes) { return {volumes[0] * volumes[2], volumes[1], volumes[3], volumes[4]}; }

/// Has `write` fill `dst` under another shape of four axes: where it lies, or else through the workspace.
void write_as(Builder& builder, const View& dst, const Dims& shape, const std::function<void(const View&)>& write) {
    if (const std::optional<View> view = reshaped(dst, shape))
        return write(*view);
    const View images = builder.scratch(TensorInfo::channels_last(shape, dst.info.type));
    write(images);
    launch_copy(builder, reshaped(images, dst.info.shape).value(), dst);
}

/// `[N OD,G kd C/G,H,W]`, channels last: each output slice with the slices that its window meets.
View unfolded(Builder& builder, View src, std::int64_t groups, const WindowAxis& depth) {
    Dims shape = src.info.shape;
    if (depth.pad_before + depth.pad_after > 0) {
        shape[2] += depth.pad_before + depth.pad_after;
        const View padded = builder.scratch(dense_like(src.info, shape, src.info.type));
        if (padded.info.elements() > 0)
            launch_resample(builder, src, padded, {padded_axis(2, depth.pad_before)}, "constant");
        src = padded;
    }
    const Dims& by = src.info.strides;
    const std::int64_t channels = shape[1] / groups;
    const View windows =
        src.restrided({shape[0], depth.output, groups, depth.kernel_size, channels, shape[3], shape[4]},
                      {by[0], depth.stride * by[2], channels * by[1], depth.dilation * by[2], by[1], by[3], by[4]});
    View images = builder.scratch(TensorInfo::channels_last(
        {shape[0] * depth.output, shape[1] * depth.kernel_size, shape[3], shape[4]}, src.info.type));
    if (images.info.elements() > 0)
        launch_copy(builder, windows, reshaped(images, windows.info.shape).value());
    return images;
}

} // namespace

void launch_convolution(Builder& builder, Convolution job, const WindowAxis& depth) {
    const Dims kernel = job.weights.info.shape;
    job.src = unfolded(builder, job.src, job.groups, depth);
    job.weights =
        with_shape(builder, depth_first(job.weights), {kernel[0], kernel[2] * kernel[1], kernel[3], kernel[4]});
    write_as(builder, depth_first(job.dst), slices_of(job.dst.info.shape), [&](const View& dst) {
        job.dst = dst;
        launch_convolution(builder, job);
    });
}

/// Each slice first, and then along the depth. The sizes of the two windows multiply, so this holds for means too.
void launch_pooling(Builder& builder, const Pooling& job, const WindowAxis& depth) {
    const Dims &in = job.src.info.shape, &out = job.dst.info.shape;
    const View pooled =
        builder.scratch(TensorInfo::channels_last({in[0] * in[2], in[1], out[3], out[4]}, DataType::f32));
    if (pooled.info.elements() > 0)
        launch_pooling(builder, {with_shape(builder, depth_first(job.src), slices_of(in)),
                                 pooled,
                                 {},
                                 job.window,
                                 job.kind,
                                 job.count_include_pad});
    const std::int64_t area = out[3] * out[4];
    const View columns = permuted(reshaped(pooled, {in[0], in[2], in[1], area}).value(), {0, 2, 1, 3});
    const WindowAxis across{to_int(area), to_int(area), 1, 1, 1, 0, 0};
    write_as(builder, job.dst, {out[0], out[1], out[2], area}, [&](const View& dst) {
        launch_pooling(builder, {columns, dst, {}, {depth, across}, job.kind, job.count_include_pad});
    });
}

} // namespace cleat::detail
