#include "operators/window.hpp"

#include "helpers/arithmetic.hpp"
#include "helpers/text.hpp"
#include "kernels/arguments.hpp"
#include "operators/checks.hpp"

#include <array>

namespace cleat::detail {
namespace {

WindowAxis slide_along(std::size_t axis, std::int64_t input, const WindowOptions& options) {
    const std::size_t axes = options.strides.size();
    const std::int64_t stride = options.strides[axis];
    const std::int64_t before = options.pads[axis];
    const std::int64_t padded = before + input + options.pads[axis + axes];
    const std::int64_t reach = extent(options.kernel_shape[axis], options.dilations[axis]);
    const std::string_view side = std::array{"width", "height", "depth"}[axes - 1 - axis];
    if (padded > max_elements)
        refuse("pads make the {} {}, past the limit of {}", side, padded, max_elements);
    if (reach > padded + (options.ceil_mode ? stride - 1 : 0))
        refuse("{} with its dilations spans {}, more than the {} of src with its pads, {}", options.kernel_name, reach,
               side, padded);

    std::int64_t output = (options.ceil_mode ? ceil_div(padded - reach, stride) : (padded - reach) / stride) + 1;
    if (options.ceil_mode && (output - 1) * stride >= before + input)
        --output;
    return {to_int(input),
            to_int(output),
            to_int(options.kernel_shape[axis]),
            to_int(stride),
            to_int(options.dilations[axis]),
            to_int(before),
            to_int(options.pads[axis + axes])};
}

} // namespace

std::vector<WindowAxis> slide_axes(const TensorInfo& src, const WindowOptions& options) {
    const std::size_t count = src.rank() - 2;
    check_list(options.kernel_name, options.kernel_shape, count, 1);
    check_list("strides", options.strides, count, 1);
    check_list("pads", options.pads, 2 * count, 0);
    check_list("dilations", options.dilations, count, 1);
    std::vector<WindowAxis> axes;
    for (std::size_t axis = 0; axis < count; ++axis)
        axes.push_back(slide_along(axis, src.shape[2 + axis], options));
    return axes;
}

Window slide_window(const TensorInfo& src, const WindowOptions& options) {
    const std::vector<WindowAxis> axes = slide_axes(src, options);
    return {axes[0], axes[1]};
}

void check_pooling_pads(std::span<const WindowAxis> axes, const Dims& pads) {
    for (const WindowAxis& axis : axes)
        if (const std::int64_t reach = extent(axis.kernel_size, axis.dilation);
            std::max(axis.pad_before, axis.pad_after) >= reach)
            refuse("pads must be less than the window's extent, {}, got {}", reach, to_string(pads));
}

void check_groups(const TensorInfo& src, const TensorInfo& weights, std::int64_t group) {
    const std::int64_t inputs = src.shape[1], outputs = weights.shape[0];
    if (group < 1 || group > max_elements || inputs % group != 0 || outputs % group != 0)
        refuse("group must be positive and divide the {} channels of src and the {} filters of weights, got {}", inputs,
               outputs, group);
    if (weights.shape[1] != inputs / group)
        refuse("weights must have {} input channels (those of src over group), got {}", inputs / group,
               to_string(weights.shape));
}

} // namespace cleat::detail
