#include "kernels/elementwise/generate.hpp"

#include "cl_kernels/args/generate.h"
#include "helpers/arithmetic.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/arguments.hpp"

namespace cleat::detail {

void launch_range(Builder& builder, const View& dst, long double start, long double delta) {
    RangeArgs args{to_uint(dst.info.elements()), to_uint(dst.info.strides[0]), {}, {},
                   static_cast<float>(start),    static_cast<float>(delta)};
    if (!is_float(dst.info.type)) {
        write_i64(args.start, static_cast<std::int64_t>(start));
        write_i64(args.delta, static_cast<std::int64_t>(delta));
    }
    const KernelConfig config = KernelConfig::one_lane(builder);
    builder.launch(config.program("elementwise/range.cl").define("DST_TYPE", to_string(dst.info.type)),
                   {"range", config.groups_for(args.count), {}, {dst}}, args);
}

void launch_random(Builder& builder, const View& seed, const View& dst, const RandomOptions& options) {
    const RandomArgs args{to_uint(dst.info.elements()),
                          to_uint(seed.info.strides[0]),
                          offset_calculator({dst.info}, axes_up_to(dst.info.rank())),
                          options.distribution == Distribution::normal ? 1 : 0,
                          options.offset,
                          options.scale};
    const KernelConfig config = KernelConfig::one_lane(builder);
    builder.launch(config.program("elementwise/random.cl").define("DST_TYPE", to_string(dst.info.type)),
                   {"random", config.groups_for(ceil_div(dst.info.elements(), 4)), {seed}, {dst}}, args);
}

} // namespace cleat::detail
