#include "kernels/matmul_pack.hpp"

#include "helpers/arithmetic.hpp"
#include "helpers/memory/layout.hpp"
#include "kernels/copy.hpp"
#include "kernels/matmul_core.hpp"

namespace cleat::detail {
namespace {

std::int64_t chunk_of(const TensorInfo& info) { return static_cast<std::int64_t>(16 / size_of(info.type)); }

/// A split line alternates eight high parts and eight low ones.
std::int64_t packed_length(std::int64_t length, const MatMul& job) {
    return job.splits_factors() ? 2 * round_up(length, 8) : round_up(length, chunk_of(job.a.info));
}

bool has_whole_chunks(const TensorInfo& info, std::size_t axis) {
    return info.shape[axis] % chunk_of(info) == 0 && is_vector_aligned(info, axis, chunk_of(info));
}

/// Tensor cores transpose only 16-bit elements.
bool is_readable(const TensorInfo& matrix, std::size_t k_axis, std::size_t line_axis) {
    return has_whole_chunks(matrix, k_axis) ||
           (size_of(matrix.type) == 2 && matrix.shape[line_axis] > 1 && has_whole_chunks(matrix, line_axis));
}

/// A dense copy of `src`, whose last axis is padded with its zero point. What batch items share is copied once.
View packed_lines(Builder& builder, const MatMul& job, View src) {
    const std::size_t last = src.info.rank() - 1;
    const std::int64_t length = src.info.shape[last];
    const Dims packed_shape = followed_by(src.info.shape, last, {packed_length(length, job)});
    Dims shape = packed_shape;
    for (std::size_t axis = 0; axis < job.batch_rank(); ++axis)
        if (src.info.strides[axis] == 0)
            shape[axis] = 1;
    TensorInfo layout = TensorInfo{shape, src.info.type}.quantized(src.info.quantization);
    layout.constant = src.info.constant;
    const View dst = builder.scratch(layout);

    KernelShape kernel = KernelShape::of(builder.device(), false, 1);
    kernel.lanes = chunk_of(layout);
    const std::int64_t parts = job.splits_factors() ? 2 : 1;
    shape[last] /= parts * kernel.lanes;
    const auto by_vector = [&](const Dims& strides, std::int64_t step) {
        return TensorInfo{shape, layout.type}.with_strides(followed_by(strides, last, {step * kernel.lanes}));
    };
    const std::vector<TensorInfo> tensors = simplified({by_vector(src.info.strides, src.info.strides[last]),
                                                        by_vector(layout.strides, parts), by_vector(Dims(last), 1)});
    const PackArgs args{to_uint(tensors[0].elements()), walk_over(tensors, axes_up_to(tensors[0].rank())),
                        to_int(length), kernel.step(src.info, last), static_cast<int>(element_bits(layout, 0))};

    const bool is_f32 = layout.type == DataType::f32;
    const Route route =
        is_f32 ? Route::through_floats(layout.type, layout.type) : Route::between(layout.type, layout.type);
    builder.launch(route.program(kernel, "matmul_pack.cl").define("TO_TF32", is_f32 ? 1 : 0).define("SPLIT", parts - 1),
                   {"matmul_pack", kernel.groups_for(args.count), {src}, {dst}}, args);
    return dst.as(broadcast_to(dst.info, packed_shape));
}

/// The same, with the axes in `order`. A repeated request costs nothing.
View packed_lines(Builder& builder, const MatMul& job, const View& operand, const Dims& order) {
    const View src =
        operand.as(select_axes(operand.info, followed_by(axes_up_to(job.batch_rank()), job.batch_rank(), order)));
    // Positive keys are the widths of packed_b.
    return builder.derive_once(src, -static_cast<std::int64_t>(job.math),
                               [&] { return packed_lines(builder, job, src); });
}

} // namespace

std::optional<Packing> plan_packing(const MatMul& job) {
    const std::size_t first = job.batch_rank();
    const std::optional<View> b = flat_b(job);
    if (!b && !job.window)
        return std::nullopt;

    // Under a window, each pixel's channels are padded.
    const std::int64_t length = job.a.info.shape[first + 1];
    const std::int64_t k = job.k() / length * packed_length(length, job);
    const bool reads_a =
        job.window ? has_whole_chunks(job.a.info, first + 1) : is_readable(job.a.info, first + 1, first);
    // Weights in f32 are worth rounding.
    const bool reads_b = b && is_readable(b->info, first, first + 1) && b->info.type != DataType::f32;
    return Packing{k != job.k() || !reads_a, k != job.k() || !reads_b, k};
}

MatMul with_packed_operands(Builder& builder, MatMul job, const Packing& packing) {
    const std::size_t rank = job.batch_rank();
    const auto first = static_cast<std::int64_t>(rank);
    MatMul packed = job;
    if (packing.copies_a && job.window) {
        packed.a = packed_lines(builder, job, job.a, {first, first + 2, first + 3, first + 1});
        packed.a.info =
            select_axes(packed.a.info, followed_by(axes_up_to(rank + 1), rank + 1, {first + 3, first + 1, first + 2}));
    } else if (packing.copies_a) {
        packed.a = packed_lines(builder, job, job.a, {first, first + 1});
    }

    if (!packing.copies_b) {
        packed.b = flat_b(job).value();
        return packed;
    }
    const View lines = job.window ? packed_lines(builder, job, job.b, {first + 3, first, first + 1, first + 2})
                                  : packed_lines(builder, job, flat_b(job).value(), {first + 1, first});
    packed.b = lines.restrided(followed_by(lines.info.shape, rank, {packing.k, job.n()}),
                               followed_by(lines.info.strides, rank, {1, packing.k}));
    return packed;
}

} // namespace cleat::detail
