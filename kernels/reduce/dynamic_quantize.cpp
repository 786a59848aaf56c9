#include "kernels/reduce/dynamic_quantize.hpp"

#include "cl_kernels/args/dynamic_quantize.h"
#include "kernels/arguments.hpp"

#include <algorithm>

namespace cleat::detail {

void launch_dynamic_quantize(Builder& builder, const View& src, const View& dst, const View& scale,
                             const View& zero_point, const View& centered) {
    KernelConfig config = KernelConfig::widest(builder, size_of(src.info.type));
    const IterSpace space = iter_space(coalesced({src.info, dst.info, (centered ? centered : dst).info}), config);
    const std::int64_t units = builder.device().compute_units;
    config.group_size = config.cpu ? 1 : config.group_size;
    const std::int64_t groups = std::min(config.groups_for(space.count), 8 * units);
    const Costs& costs = builder.device().gpu->costs;
    const bool is_one_run = space.steps[0].dense != 0 && space.steps[0].stride == 1 &&
                            space.length == src.info.elements() && space.length % config.lanes == 0;
    const bool is_quickly_read = !config.cpu && is_one_run && groups <= units &&
                                 static_cast<double>(src.info.bytes()) / costs.unit_bytes_per_us < costs.enqueue;
    const DynamicQuantizeArgs args{space, to_uint(std::min(groups, 4 * units))};
    const ProgramSource program = config.program("reduce/dynamic_quantize.cl")
                                      .define("SRC_TYPE", to_string(src.info.type))
                                      .define("HAS_CENTERED", centered ? 1 : 0)
                                      .define("CENTERED_TYPE", to_string((centered ? centered : src).info.type));
    const std::vector<View> outputs{dst, scale, zero_point, centered};
    if (is_quickly_read)
        return builder.launch(program, {"quantize_by_own_range", groups, {src}, outputs}, args);
    const View ranges = builder.scratch({{args.parts, 2}, DataType::f32});
    builder.launch(program, {"find_ranges", args.parts, {src}, {ranges}}, args);
    builder.launch(program, {"quantize_by_ranges", groups, {src, ranges}, outputs}, args);
}

} // namespace cleat::detail
