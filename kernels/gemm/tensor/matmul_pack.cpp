#include "kernels/gemm/tensor/matmul_pack.hpp"

#include "helpers/arithmetic.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/gemm/matmul_core.hpp"
#include "kernels/movement/copy.hpp"

#include <array>

namespace cleat::detail {
namespace {

/// For `memoized`, whose positive keys are the widths of packed_b.
constexpr std::int64_t arranged_key = 0;

std::int64_t chunk_of(const TensorInfo& info) { return static_cast<std::int64_t>(16 / size_of(info.type)); }

/// A split line alternates eight high parts and eight low ones.
std::int64_t packed_length(std::int64_t length, const MatMul& job) {
    if (job.uses_3xtf32())
        return 2 * round_up(length, 8);
    // Long rows that must be padded anyway get whole steps, which start at cache lines.
    const std::int64_t chunk = chunk_of(job.a.info);
    return round_up(length, job.window || length % chunk == 0 || length < 32 * chunk ? chunk : 8 * chunk);
}

bool has_whole_chunks(const TensorInfo& info, std::size_t axis) {
    return info.shape[axis] % chunk_of(info) == 0 && is_vector_aligned(info, axis, chunk_of(info));
}

/// Tensor cores transpose only 16-bit elements.
bool is_readable(const TensorInfo& matrix, std::size_t k_axis, std::size_t line_axis) {
    return has_whole_chunks(matrix, k_axis) ||
           (size_of(matrix.type) == 2 && matrix.shape[line_axis] > 1 && has_whole_chunks(matrix, line_axis));
}

/// Padding the few channels of each pixel would be mostly waste. If they lie back to back, each row of the window
/// becomes the channels of one pixel instead.
bool can_fold_window(const MatMul& job) {
    if (!job.window || job.phases.shift())
        return false;
    const WindowAxis& x = job.window->x;
    const std::size_t channel_axis = job.batch_rank() + 1;
    const std::int64_t channels = job.a.info.shape[channel_axis];
    return channels < chunk_of(job.a.info) && x.kernel_size > 1 && x.dilation == 1 && x.pad_before >= 0 &&
           job.a.info.strides.back() == channels && (channels == 1 || job.a.info.strides[channel_axis] == 1) &&
           (std::int64_t{x.output} * x.stride + x.kernel_size) * channels < max_elements;
}

/// `strides` are those of what PackArgs covers, each in `chunks`. The count and the offsets of `args` follow.
void launch_pack(Builder& builder, const View& src, const View& dst, std::string_view form, const Dims& chunks,
                 std::array<Dims, OFFSET_TENSORS> strides, PackArgs args) {
    std::vector<TensorInfo> tensors(strides.size());
    for (std::size_t i = 0; i < strides.size(); ++i) {
        tensors[i].shape = chunks;
        tensors[i].strides = std::move(strides[i]);
    }
    tensors = coalesced(std::move(tensors));
    args.count = to_uint(tensors[0].elements());
    args.chunks = offset_calculator(tensors, axes_up_to(tensors[0].rank()));

    KernelConfig config = KernelConfig::of(builder.device(), false, 1);
    config.lanes = chunk_of(src.info);
    builder.launch(Conversion::between(src.info.type, dst.info.type)
                       .program(config, "gemm/tensor/matmul_pack.cl")
                       .define("FORM", form),
                   {"matmul_pack", config.groups_for(args.count), {src}, {dst}}, args);
}

PackArgs line_args(const TensorInfo& src, std::size_t axis) {
    const LaneStride step{to_uint(src.strides[axis]), is_vector_aligned(src, axis, chunk_of(src)) ? 1 : 0};
    return {0, {}, to_int(src.shape[axis]), step, 0, to_uint(max_elements), 0, 0, 0};
}

/// See PackArgs. Each line starts `spacing` after the one before.
struct Stretches {
    std::int64_t margin, spacing, row_length;
};

/// A dense copy of `src`, whose last axis is padded with its zero point.
View pack_lines(Builder& builder, const MatMul& job, const View& src, std::optional<Stretches> stretches = {}) {
    const std::size_t last = src.info.rank() - 1;
    const Dims shape = followed_by(src.info.shape, last, {packed_length(src.info.shape[last], job)});
    const View dst = builder.scratch(layout_of_copy(job, src, shape));

    PackArgs args = line_args(src.info, last);
    args.zero_point = src.info.quantization.zero_point();
    if (stretches) {
        args.step = {1, 0};
        args.margin = to_uint(stretches->margin);
        args.row_length = to_uint(stretches->row_length);
    }
    const std::int64_t chunk = chunk_of(src.info);
    const std::int64_t packed_chunk = job.uses_3xtf32() ? 2 * chunk : chunk;
    launch_pack(builder, src, dst,
                job.uses_3xtf32()                ? "form_3xtf32"
                : src.info.type == DataType::f32 ? "form_tf32"
                                                 : "form_plain",
                followed_by(dst.info.shape, last, {shape[last] / packed_chunk}),
                {followed_by(src.info.strides, last, {chunk * src.info.strides[last]}),
                 followed_by(dst.info.strides, last, {packed_chunk}), followed_by({}, last, {chunk}),
                 followed_by({}, last - 1, {stretches ? stretches->spacing : 0, chunk})},
                args);
    return dst.as(broadcast_to(dst.info, shape));
}

/// The same, with the axes in `order`. A repeated request costs nothing.
View packed_lines(Builder& builder, const MatMul& job, const View& operand, const Dims& order) {
    const View src =
        operand.as(select_axes(operand.info, followed_by(axes_up_to(job.batch_rank()), job.batch_rank(), order)));
    return builder.memoized(src, arranged_key - 1 - static_cast<std::int64_t>(job.math),
                            [&] { return pack_lines(builder, job, src); });
}

/// With A packed, and the window and B that then go with it.
MatMul with_packed_images(Builder& builder, MatMul job, const Packing& packing) {
    const std::size_t rank = job.batch_rank();
    const auto first = static_cast<std::int64_t>(rank);
    View pixels;
    if (packing.folds_window) {
        WindowAxis& x = job.window->x;
        const Dims &shape = job.a.info.shape, &strides = job.a.info.strides;
        const std::int64_t channels = shape[rank + 1], length = x.kernel_size * channels;
        const Stretches stretches{x.pad_before * channels, x.stride * channels, x.input * channels};
        pixels = pack_lines(builder, job,
                            job.a.restrided(followed_by(shape, rank + 1, {shape[rank + 2], x.output, length}),
                                            followed_by(strides, rank + 1, {strides[rank + 2], stretches.spacing, 1})),
                            stretches);
        x = {x.output, x.output, 1, 1, 1, 0, 0};

        const View b = copied_to(builder, job.b, {job.b.info.shape, job.b.info.type});
        job.b = b.restrided(followed_by(b.info.shape, rank + 1, {1, length, job.n()}),
                            followed_by(b.info.strides, rank + 1, {0, job.n(), 1}));
    } else {
        pixels = packed_lines(builder, job, job.a, {first, first + 2, first + 3, first + 1});
    }
    job.a = pixels.as(
        select_axes(pixels.info, followed_by(axes_up_to(rank + 1), rank + 1, {first + 3, first + 1, first + 2})));
    return job;
}

} // namespace

std::optional<Packing> plan_packing(const MatMul& job) {
    const std::size_t first = job.batch_rank();
    if (job.blocks)
        return Packing{!is_readable(job.a.info, first + 1, first), false, false, job.k()};
    const std::optional<View> b = flat_b(job);
    if (job.k() == 0 || (!b && !job.window))
        return std::nullopt;

    // Under a window, each pixel's channels are padded.
    const bool folds = can_fold_window(job);
    const std::int64_t length = job.a.info.shape[first + 1] * (folds ? job.window->x.kernel_size : 1);
    const std::int64_t k = job.k() / length * packed_length(length, job);
    const bool reads_a =
        job.window ? has_whole_chunks(job.a.info, first + 1) : is_readable(job.a.info, first + 1, first);
    // Weights in f32 are worth rounding.
    const bool reads_b = b && is_readable(b->info, first, first + 1) && b->info.type != DataType::f32;
    const bool copies_b = k != job.k() || !reads_b || folds;
    return Packing{k != job.k() || !reads_a, copies_b, folds, k, !copies_b && !has_whole_chunks(b.value().info, first)};
}

MatMul with_packed_operands(Builder& builder, MatMul job, const Packing& packing) {
    const std::size_t rank = job.batch_rank();
    const auto first = static_cast<std::int64_t>(rank);
    if (packing.copies_a && job.window)
        job = with_packed_images(builder, std::move(job), packing);
    else if (packing.copies_a)
        job.a = packed_lines(builder, job, job.a, {first, first + 1});

    if (!packing.copies_b) {
        job.b = job.blocks ? job.b : flat_b(job).value();
        return job;
    }
    const View lines = job.window ? packed_lines(builder, job, job.b, {first + 3, first, first + 1, first + 2})
                                  : packed_lines(builder, job, flat_b(job).value(), {first + 1, first});
    job.b = lines.restrided(followed_by(lines.info.shape, rank, {packing.k, job.n()}),
                            followed_by(lines.info.strides, rank, {1, packing.k}));
    return job;
}

bool have_one_format(const MatMul& job) {
    return is_byte(job.a.info.type) ? is_byte(job.b.info.type) : job.a.info.type == job.b.info.type;
}

void arrange_in_stages(Builder& builder, MatMul& job) {
    const std::size_t rank = job.batch_rank();
    const TensorInfo& b = job.b.info;
    const std::int64_t chunk = chunk_of(b);
    const std::int64_t step = 8 * chunk;
    job.b_stage_k = step;
    // A few long lines stay in order, since padding would more than double them. Short ones would only add programs.
    constexpr std::int64_t short_line = 2048;
    job.b_is_interleaved =
        2 * job.n() > INTERLEAVED_GROUP || layout_of_copy(job, job.b, b.shape).elements() <= short_line * job.n();
    const std::int64_t rows = round_up(job.n(), job.b_is_interleaved ? INTERLEAVED_GROUP : 1);
    job.b = builder.memoized(job.b, arranged_key, [&] {
        const View dst = scratch_with_bias(
            builder, layout_of_copy(job, job.b, followed_by(b.shape, rank, {ceil_div(job.k(), step), rows, step})),
            job.bias);
        PackArgs args = line_args(b, rank);
        args.swizzles = 1;
        args.interleaves = job.b_is_interleaved ? 1 : 0;
        launch_pack(
            builder, job.b, dst, "form_plain", followed_by(dst.info.shape, rank + 1, {job.n(), 8}),
            {followed_by(b.strides, rank, {step * b.strides[rank], b.strides[rank + 1], chunk * b.strides[rank]}),
             followed_by(dst.info.strides, rank + 2, {chunk}), followed_by({}, rank, {step, 0, chunk}),
             followed_by({}, rank, {0, 1, 0})},
            args);
        const TensorInfo all = broadcast_to(dst.info, followed_by(b.shape, rank, {dst.info.shape[rank], rows, step}));
        return dst.restrided(b.shape, followed_by(all.strides, rank, {rows, step}));
    });
}

} // namespace cleat::detail
