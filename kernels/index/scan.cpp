#include "kernels/index/scan.hpp"

#include "cl_kernels/args/index.h"
#include "helpers/arithmetic.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/arguments.hpp"

namespace cleat::detail {

namespace {

/// Whole lines, if they are short or there are enough to fill the device.
std::int64_t chunk_of(const Builder& builder, const Scan& job) {
    const std::int64_t length = job.src.info.shape[job.axis], lines = job.src.info.elements() / length;
    const std::int64_t units = builder.device().compute_units;
    if (builder.target() == Target::cpu)
        return lines >= 64 * units ? length : 4096;
    return length <= 128 || (lines >= 512 * units && job.src.info.strides[job.axis] != 1) ? length : 32;
}

void launch_chunks(Builder& builder, const Scan& job, std::int64_t chunk, const View& carries, bool totals_only) {
    const TensorInfo &src = job.src.info, &dst = job.dst.info;
    const std::int64_t length = src.shape[job.axis];
    // Neighbours in memory go to neighbouring work-items.
    const TensorInfo chunks = with_axis(src, job.axis, ceil_div(length, chunk), src.strides[job.axis]);
    std::vector<TensorInfo> tensors{with_axis(dst, job.axis, chunks.shape[job.axis], 0), with_axis(src, job.axis, 1, 0),
                                    carries ? carries.info : broadcast_to({}, src.shape),
                                    coordinate_along(src.shape, job.axis)};
    const KernelConfig config = KernelConfig::one_lane(builder);
    builder.launch(config.program("index/scan.cl")
                       .define("IN_FLOATS", is_float(src.type) ? 1 : 0)
                       .define("SRC_TYPE", to_string(src.type))
                       .define("DST_TYPE", to_string(dst.type)),
                   {"scan", config.groups_for(chunks.elements()), {job.src, carries}, {job.dst}},
                   ScanArgs{to_uint(chunks.elements()), offset_calculator(tensors, memory_order(src)), to_uint(length),
                            to_uint(chunk), to_uint(src.strides[job.axis]), to_uint(dst.strides[job.axis]),
                            job.exclusive ? 1 : 0, job.reverse ? 1 : 0, totals_only ? 1 : 0});
}

} // namespace

void launch_scan(Builder& builder, const Scan& job) {
    const std::int64_t chunk = chunk_of(builder, job);
    Dims shape = job.src.info.shape;
    shape[job.axis] = ceil_div(shape[job.axis], chunk);
    View carries;
    if (shape[job.axis] > 1) {
        const TensorInfo sums =
            dense_like(job.src.info, shape, is_float(job.src.info.type) ? DataType::f32 : DataType::s64);
        const View totals = builder.scratch(sums);
        launch_chunks(builder, {job.src, totals, job.axis, false, job.reverse}, chunk, {}, true);
        carries = builder.scratch(sums);
        launch_scan(builder, {totals, carries, job.axis, true});
    }
    launch_chunks(builder, job, chunk, carries, false);
}

} // namespace cleat::detail
