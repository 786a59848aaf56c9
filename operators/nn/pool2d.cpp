#include <cleat/nn/pool2d.hpp>

#include "helpers/declaration/definition.hpp"
#include "helpers/memory/layout.hpp"
#include "kernels/pool2d.hpp"
#include "operators/checks.hpp"
#include "operators/window.hpp"

namespace cleat {

using namespace detail;

namespace {

Window window_of(const TensorInfo& src, const Pool2dOptions& options) {
    const Dims kernel = options.kernel_shape.empty() ? Dims{src.shape[2], src.shape[3]} : options.kernel_shape;
    return slide_window(src, {options.kernel_shape.empty() ? "the plane of src" : "kernel_shape", kernel,
                              options.strides, options.pads, options.dilations, options.ceil_mode});
}

Operands infer_outputs(const Operands& operands, const Pool2dOptions& options) {
    const DataType type = common_float_type(operands, Slot::src, {Slot::indices});
    const TensorInfo& src = with_rank(operands, Slot::src, 4, "[N,C,H,W]");
    const std::string kind = on_behalf_of("kind", [&] { return OptionText<PoolKind>::print(options.kind); });
    const Window window = window_of(src, options);
    for (const WindowAxis& axis : {window.y, window.x})
        if (const std::int64_t reach = extent(axis.kernel_size, axis.dilation);
            std::max(axis.pad_before, axis.pad_after) >= reach)
            refuse("pads must be less than the window's extent, {}, got {}", reach, to_string(options.pads));

    const Dims shape{src.shape[0], src.shape[1], window.y.output, window.x.output};
    Operands outputs{{Slot::dst, dense_like(src, shape, type)}};
    if (options.kind == PoolKind::max)
        outputs.add(Slot::indices, dense_like(src, shape, DataType::s64));
    else if (operands.find(Slot::indices) != nullptr)
        refuse("indices needs the kind max, got {}", kind);
    return outputs;
}

void build(Builder& builder, const Pool2dOptions& options) {
    const View src = builder.operand(Slot::src);
    launch_pooling(builder, {src, builder.operand(Slot::dst), builder.operand(Slot::indices),
                             window_of(src.info, options), options.kind, options.count_include_pad});
}

} // namespace

const Declaration& Pool2d::declaration() {
    static const Defined<Options> pool2d{{
        .name = "pool2d",
        .summary = "2-D max, average or L2 pooling",
        .inputs = {{Slot::src, "[N,C,H,W]"}},
        .outputs = {{Slot::dst, "[N,C,OH,OW]"},
                    {Slot::indices, "s64, for max: each winner's position in src, counted in NCHW order", optional}},
        .options = {{"kind", &Options::kind, "l2 is the root of the mean square"},
                    {"kernel_shape", &Options::kernel_shape, "height, width; if left out, the whole plane"},
                    {"strides", &Options::strides, "height, width"},
                    {"pads", &Options::pads, "top, left, bottom, right"},
                    {"dilations", &Options::dilations, "height, width"},
                    {"ceil_mode", &Options::ceil_mode, "rounds the output size up"},
                    {"count_include_pad", &Options::count_include_pad, "avg and l2 count padding as zeros"}},
        .infer = infer_outputs,
        .build = build,
    }};
    return pool2d;
}

} // namespace cleat
