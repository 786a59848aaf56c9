#include "kernels/reduce/lines.hpp"

#include "helpers/arithmetic.hpp"
#include "helpers/tensor/layout.hpp"

#include <algorithm>
#include <bit>

namespace cleat::detail {
namespace {

TensorInfo with_last_axis(TensorInfo starts, const TensorInfo& whole, std::int64_t axis) {
    starts.shape.push_back(whole.shape[axis]);
    starts.strides.push_back(whole.strides[axis]);
    return starts;
}

} // namespace

Lines::Lines(KernelConfig widest, const View& src, const View& dst, std::int64_t axis, bool in_vectors,
             const std::vector<View>& rows, std::int64_t bundle)
    : config{widest} {
    const Dims others = axes_up_to(src.info.rank(), {axis});
    const std::vector<TensorInfo> starts = coalesced({select_axes(dst.info, others), select_axes(src.info, others)});
    const TensorInfo to = with_last_axis(starts[0], dst.info, axis);
    const TensorInfo from = with_last_axis(starts[1], src.info, axis);
    const std::size_t along = from.rank() - 1;
    // A CPU would pay for each short line as for dozens of elements.
    const bool are_short = config.cpu && from.shape[along] < 8 && from.shape[along - 1] >= 8;
    lanes_along = from.shape[along - 1] == 1 || (from.strides[along] <= from.strides[along - 1] && !are_short);

    if (!config.cpu) {
        config =
            config.narrowed_to_fit({src.as(from), in_vectors ? dst.as(to) : View{}}, lanes_along ? along : along - 1);
        if (lanes_along)
            config = config.narrowed_to_fit(rows, 0);
    }

    KernelConfig across = config;
    across.lanes = lanes_along ? 1 : config.lanes * bundle;
    args.starts = iter_space(starts, across);
    args.length = to_int(from.shape[along]);
    args.dst_step = config.lane_stride(to, along);
    args.src_step = config.lane_stride(from, along);
    const auto is_dense = [](const View& row) { return !row || row.info.strides[0] == 1; };
    is_src_dense = is_dense(lanes_in(src, false));
    is_dst_dense = in_vectors && is_dense(lanes_in(dst, true)) && std::ranges::all_of(rows, is_dense);

    vectors = ceil_div(from.shape[along], lanes_along ? config.lanes : 1);
    // Across the lines, a work-group must be wide enough to read whole cache lines.
    const std::int64_t narrowest = std::min<std::int64_t>(std::bit_ceil(args.starts.chunks.value), 32 / config.lanes);
    largest_team = std::max<std::int64_t>(config.group_size / (lanes_along ? 1 : narrowest), 1);
    cut(1, vectors);
}

ProgramSource Lines::program(std::string_view file) const {
    ProgramSource source = config.program(file).define("LANES_ALONG", lanes_along ? 1 : 0);
    if (config.cpu)
        source.define("SRC_DENSE", is_src_dense ? 1 : 0).define("DST_DENSE", is_dst_dense ? 1 : 0);
    return source;
}

std::int64_t Lines::team_for(std::int64_t share) const {
    return std::bit_ceil(to_uint(std::min(ceil_div(vectors, share), largest_team)));
}

View Lines::lanes_in(const View& tensor, bool is_dst) const {
    const LaneStride step = lanes_along ? is_dst ? args.dst_step : args.src_step : args.starts.steps[is_dst ? 0 : 1];
    return tensor.restrided({lanes_along ? args.length : args.starts.length}, {step.stride});
}

void Lines::cut(std::int64_t team, std::int64_t vectors_per_segment) {
    args.team_shift = std::countr_zero(to_uint(team));
    args.segments = fast_divisor(ceil_div(vectors, vectors_per_segment));
    args.segment_length = to_uint(vectors_per_segment * (lanes_along ? config.lanes : 1));
}

} // namespace cleat::detail
