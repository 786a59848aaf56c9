#include "kernels/conv/pool2d.hpp"

#include "cl_kernels/args/pool2d.h"
#include "kernels/arguments.hpp"

#include <algorithm>

namespace cleat::detail {

void launch_pooling(Builder& builder, const Pooling& job) {
    const TensorInfo& dst = job.dst.info;
    const auto [y, x] = job.window;
    KernelConfig config = KernelConfig::of(builder, std::max(size_of(job.src.info.type), size_of(dst.type)))
                              .narrowed_to_fit({job.src, job.dst}, 1);
    const bool takes_pixels = config.cpu && config.lanes > 1 && dst.elements() > 0 && y.output * x.output > 1;
    config.group_size = takes_pixels ? 1 : config.group_size;
    const auto [src_params, dst_params] = relative_quant_params(job.src.info, dst);
    const Pool2dArgs args{
        .count = to_uint(dst.elements() / config.lanes),
        .vectors = fast_divisor(dst.shape[1] / config.lanes),
        .width = fast_divisor(x.output),
        .height = fast_divisor(y.output),
        .channels_innermost = dst.strides[1] <= dst.strides[3] ? 1 : 0,
        .y = y,
        .x = x,
        .count_include_pad = job.count_include_pad ? 1 : 0,
        .src = image_strides(job.src),
        .dst = image_strides(job.dst),
        .indices = image_strides(job.indices),
        .src_params = src_params,
        .dst_params = dst_params,
    };
    const bool unrolls = y.kernel_size == x.kernel_size && (x.kernel_size == 2 || x.kernel_size == 3);
    builder.launch(config.program("conv/pool2d.cl")
                       .define("SRC_TYPE", to_string(job.src.info.type))
                       .define("DST_TYPE", to_string(dst.type))
                       .define("KIND", "pool_" + OptionText<PoolKind>::print(job.kind))
                       .define("SIDE", unrolls ? x.kernel_size : 0)
                       .define("TAKES_PIXELS", takes_pixels ? 1 : 0)
                       .define("WITH_INDICES", job.indices ? 1 : 0),
                   {"pool2d",
                    takes_pixels ? dst.elements() / dst.shape[1] : config.groups_for(args.count),
                    {job.src},
                    {job.dst, job.indices}},
                   args);
}

} // namespace cleat::detail
