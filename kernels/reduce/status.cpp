#include "kernels/reduce/status.hpp"

#include "cl_kernels/args/status.h"
#include "helpers/arithmetic.hpp"
#include "kernels/arguments.hpp"
#include "kernels/movement/copy.hpp"

#include <algorithm>

namespace cleat::detail {

void launch_status(Builder& builder, const View& integers, ValidRange good) {
    const View status = builder.operand(Slot::status);
    if (!status)
        return;
    KernelConfig config = KernelConfig::of(builder, sizeof(std::int64_t));
    config.lanes = 1;
    config.group_size = config.cpu ? 1 : config.group_size;
    const ProgramSource program =
        config.program("reduce/status.cl").define("TYPE", to_string(integers.info.type)).define("SCALAR", "long");

    // A second pass costs a launch, which a few thousand elements do not repay.
    constexpr std::int64_t min_share = 8192;
    const std::int64_t count = integers.info.elements();
    const std::int64_t share = std::max(ceil_div(count, 8 * builder.device().compute_units), min_share);
    const std::int64_t groups = std::max<std::int64_t>(ceil_div(count, share), 1);
    StatusArgs args{offset_calculator({integers.info}, axes_up_to(integers.info.rank())),
                    to_uint(count),
                    to_uint(share),
                    0,
                    {},
                    {}};
    write_i64(args.least, good.least);
    write_i64(args.span, static_cast<std::int64_t>(good.count));

    const View result = status.info.strides[0] == 1 ? status : builder.scratch({{2}, DataType::s64});
    const View found = groups > 1 ? builder.scratch({{groups, 2}, DataType::s64}) : result;
    builder.launch(program, {"find_invalid", groups, {integers, {}}, {found}}, args);
    if (groups > 1) {
        args.count = args.share = to_uint(groups);
        args.merges = 1;
        builder.launch(program, {"find_invalid", 1, {integers, found}, {result}}, args);
    }
    if (result != status)
        launch_copy(builder, result, status);
}

} // namespace cleat::detail
