#include "kernels/index/sort.hpp"

#include "cl_kernels/args/index.h"
#include "helpers/arithmetic.hpp"
#include "helpers/tensor/layout.hpp"
#include "helpers/text.hpp"
#include "kernels/arguments.hpp"

namespace cleat::detail {

Sorted launch_sort(Builder& builder, const View& src, std::int64_t axis, std::int64_t kept, bool descending) {
    const std::int64_t length = src.info.shape[axis], lines = src.info.elements() / length;
    const Dims other_axes = axes_up_to(src.info.rank(), {axis});
    const bool is_wide = src.info.type == DataType::s64;
    const KernelConfig config = KernelConfig::one_lane(builder);
    const ProgramSource program = config.program("index/sort.cl")
                                      .define("SRC_TYPE", to_string(src.info.type))
                                      .define("KEY", is_wide ? "long" : "int");

    SortArgs args{};
    args.kept = to_uint(kept);
    args.length = fast_divisor(length);
    args.lines = offset_calculator({src.info}, other_axes);
    args.src_stride = to_uint(src.info.strides[axis]);
    args.descending = descending ? 1 : 0;
    std::vector<View> runs{src};
    // A CPU's heap of so many stays in its second-level cache.
    for (std::int64_t span = config.cpu ? 16384 : SORT_BLOCK; runs.size() == 1 || args.to.runs.value > 1;
         span *= SORT_WAYS) {
        const std::int64_t pitch = std::min(span, kept), count = ceil_div(length, span);
        args.count = to_uint(runs[0].info.elements());
        args.from = args.to;
        args.to = {to_uint(std::min(span, length)), fast_divisor(pitch), fast_divisor(count)};
        const std::vector merged{builder.scratch({{lines, count * pitch}, is_wide ? DataType::s64 : DataType::s32}),
                                 builder.scratch({{lines, count * pitch}, DataType::s32})};
        const bool is_first = runs.size() == 1;
        const std::int64_t groups = is_first && config.cpu ? lines * count : config.groups_for(args.count);
        builder.launch(program, {is_first ? "sort_blocks" : "merge_runs", groups, runs, merged}, args);
        runs = merged;
    }

    const auto shaped = [&](const View& flat) {
        return flat.as(dense(with_axis(src.info, axis, kept, 1).shape, flat.info.type,
                             followed_by(other_axes, other_axes.size(), {axis})));
    };
    return {shaped(runs[0]), shaped(runs[1])};
}

void check_sortable(const TensorInfo& src, std::string_view label) {
    if (src.elements() > max_elements / 2) // A line's last run is as large as the others.
        refuse("{} must have at most {} elements, got {}", label, max_elements / 2, src.elements());
}

} // namespace cleat::detail
