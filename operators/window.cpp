#include "operators/window.hpp"

#include "helpers/arithmetic.hpp"
#include "helpers/text.hpp"
#include "kernels/arguments.hpp"
#include "operators/checks.hpp"

namespace cleat::detail {
namespace {

WindowAxis slide_along(std::size_t axis, std::int64_t input, const WindowOptions& options) {
    const std::int64_t stride = options.strides[axis];
    const std::int64_t before = options.pads[axis];
    const std::int64_t padded = before + input + options.pads[axis + 2];
    const std::int64_t reach = extent(options.kernel_shape[axis], options.dilations[axis]);
    const std::string_view side = axis == 0 ? "height" : "width";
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
            to_int(options.pads[axis + 2])};
}

} // namespace

Window slide_window(const TensorInfo& src, const WindowOptions& options) {
    check_list(options.kernel_name, options.kernel_shape, 2, 1);
    check_list("strides", options.strides, 2, 1);
    check_list("pads", options.pads, 4, 0);
    check_list("dilations", options.dilations, 2, 1);
    return {slide_along(0, src.shape[2], options), slide_along(1, src.shape[3], options)};
}

} // namespace cleat::detail
