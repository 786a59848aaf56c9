#include "kernels/gemm/matmul_norm.hpp"

#include "helpers/arithmetic.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/reduce/normalize.hpp"

#include <algorithm>
#include <utility>

namespace cleat::detail {
namespace {

constexpr std::int64_t row_team = 32, longest_row = 1024;

std::int64_t norm_groups(const MatMul& job, const KernelConfig& config) {
    return config.groups_for(job.m() * row_team);
}

} // namespace

bool can_share_launch_with_norm(const Device& device, const MatMul& job, const KernelConfig& config) {
    if (!job.norm || !job.stage.counters || !device.has_forward_progress)
        return false;
    const Normalization norm = normalization_of(job.norm);
    const auto is_dense = [&](const View& view) {
        return !view || (merged_stride(view.info, axes_up_to(view.info.rank())) == 1 &&
                         config.narrowed_to_fit({view}, view.info.rank() - 1).lanes == config.lanes);
    };
    // Its work-groups take as much local memory as the product's, so only a few fit on a compute unit.
    return norm_groups(job, config) <= std::max<std::int64_t>(device.compute_units, 8) &&
           norm.dst.info.shape.back() == job.k() && norm.dst.info.elements() == job.m() * job.k() &&
           job.k() <= std::min(longest_row, 8 * row_team * config.lanes) && norm.dst.info.type == job.a.info.type &&
           (!norm.bias || norm.bias.info.type == norm.scale.info.type) &&
           std::ranges::all_of(std::array{norm.src, norm.scale, norm.bias, norm.dst}, is_dense);
}

MatMul with_norm_launched(Builder& builder, MatMul job) {
    if (job.norm)
        build_best(builder, normalization_variants(), normalization_of(std::exchange(job.norm, {})));
    return job;
}

void bind_norm(ProgramSource& program, KernelCall& call, const MatMul& job, const KernelConfig& config) {
    if (!job.norm)
        return;
    const Normalization norm = normalization_of(job.norm);
    program.define("NORMALIZES_A", 1)
        .define("KIND", norm.kind)
        .define("SRC_TYPE", to_string(norm.src.info.type))
        .define("SCALE_TYPE", to_string(norm.scale.info.type))
        .define("LANES_ALONG", 1)
        .define("VECTORS_PER_ITEM", ceil_div(job.k(), row_team * config.lanes));
    const View& counters = job.stage.counters;
    call.reads.insert(call.reads.begin(), {norm.src, norm.scale, norm.bias});
    call.writes.insert(call.writes.end(), {norm.dst, counters.slice(0, counters.info.elements() - 1, 1)});
    call.groups += norm_groups(job, config);
}

} // namespace cleat::detail
