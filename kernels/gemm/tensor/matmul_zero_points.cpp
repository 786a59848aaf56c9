#include "kernels/gemm/tensor/matmul_zero_points.hpp"

#include "helpers/tensor/layout.hpp"
#include "kernels/gemm/matmul_core.hpp"
#include "kernels/movement/copy.hpp"

#include <algorithm>
#include <limits>

namespace cleat::detail {

bool prepares_zero_point(const MatMul& job) {
    return job.a.info.quantization.zero_point() != 0 && job.b.info.constant && job.k() <= longest_integer_sum;
}

bool sums_b(const MatMul& job) {
    return job.a.info.quantization.zero_point() != 0 && !job.c && !prepares_zero_point(job);
}

// It is the product of a row of stored zeros.
MatMul with_zero_point_prepared(Builder& builder, MatMul job) {
    const std::size_t rank = job.batch_rank();
    const Dims shape = layout_of_copy(job, job.b, followed_by(job.dst.info.shape, rank, {1, job.n()})).shape;
    const View zeros = builder.scratch(TensorInfo{{1, job.k()}, job.a.info.type}.as_constant());
    launch_fill(builder, zeros, 0);

    const TensorInfo a = broadcast_to(zeros.info, followed_by(shape, rank + 1, {job.k()}));
    MatMul term{.a = zeros.as(a.quantized(job.a.info.quantization)),
                .b = job.b,
                .dst = builder.scratch(TensorInfo{shape, DataType::s32}.as_constant())};
    std::copy_n(shape.begin(), rank, term.b.info.shape.begin());
    term.stage.requantization.lowest = std::numeric_limits<int>::min();
    build_gpu_skinny(builder, term, 0);
    job.c = term.dst.as(broadcast_to(term.dst.info, job.dst.info.shape));
    return job;
}

} // namespace cleat::detail
