#include "kernels/status.hpp"

#include "cl_kernels/args/status.h"
#include "helpers/arithmetic.hpp"
#include "kernels/arguments.hpp"
#include "kernels/copy.hpp"

#include <algorithm>

namespace cleat::detail {

void launch_status(Builder& builder, const View& integers, GoodValues good) {
    const View status = builder.operand(Slot::status);
    if (!status)
        return;
    KernelShape shape = KernelShape::of(builder, sizeof(std::int64_t));
    shape.lanes = 1;
    shape.group_size = shape.cpu ? 1 : shape.group_size;
    const ProgramSource program =
        shape.program("status.cl").define("TYPE", to_string(integers.info.type)).define("LANE", "long");

    // A second pass costs a launch, which a few thousand elements do not repay.
    constexpr std::int64_t least_share = 8192;
    const std::int64_t count = integers.info.elements();
    const std::int64_t share = std::max(ceil_div(count, 8 * builder.device().compute_units), least_share);
    const std::int64_t groups = std::max<std::int64_t>(ceil_div(count, share), 1);
    StatusArgs args{
        walk_over({integers.info}, axes_up_to(integers.info.rank())), to_uint(count), to_uint(share), 0, {}, {}};
    set_wide(args.least, good.least);
    set_wide(args.span, static_cast<std::int64_t>(good.count));

    const View result = status.info.strides[0] == 1 ? status : builder.scratch({{2}, DataType::s64});
    const View found = groups > 1 ? builder.scratch({{groups, 2}, DataType::s64}) : result;
    builder.launch(program, {"find_fault", groups, {integers, {}}, {found}}, args);
    if (groups > 1) {
        args.count = args.share = to_uint(groups);
        args.merges = 1;
        builder.launch(program, {"find_fault", 1, {integers, found}, {result}}, args);
    }
    if (result != status)
        launch_copy(builder, result, status);
}

} // namespace cleat::detail
