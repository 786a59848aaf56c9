#include <cleat/nn/pool2d.hpp>

#include "helpers/declaration/definition.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/conv/pool2d.hpp"
#include "kernels/reduce/reduce.hpp"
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

Operands infer_pool2d(const Operands& operands, const Pool2dOptions& options) {
    const TensorInfo& src = with_rank(operands, Slot::src, 4, "[N,C,H,W]");
    const TensorInfo result = real_valued_output(operands, src.quantization);
    const std::string kind = checked_choice("kind", options.kind);
    if (options.kind == PoolKind::l2 && !is_float(src.type))
        refuse("the kind l2 needs a floating-point src, got {}", to_string(src.type));
    const Window window = window_of(src, options);
    check_pooling_pads(std::array{window.y, window.x}, options.pads);

    const Dims shape{src.shape[0], src.shape[1], window.y.output, window.x.output};
    Operands outputs{{Slot::dst, dense_like(src, shape, result.type).quantized(result.quantization)}};
    if (options.kind == PoolKind::max)
        outputs.add(Slot::indices, dense_like(src, shape, DataType::s64));
    else if (operands.find(Slot::indices) != nullptr)
        refuse("indices needs the kind max, got {}", kind);
    return outputs;
}

/// One large window leaves a work-item to each channel, whereas a reduction spreads it over the device.
bool is_better_as_reduction(const Pooling& job) {
    const auto covers = [](const WindowAxis& axis) {
        return axis.kernel_size == axis.input && axis.pad_before + axis.pad_after == 0;
    };
    return covers(job.window.y) && covers(job.window.x) && job.src.info.elements() / job.dst.info.elements() >= 32 &&
           job.dst.info.shape[2] * job.dst.info.shape[3] == 1 && job.kind != PoolKind::l2 && !job.indices;
}

void build_pool2d(Builder& builder, const Pool2dOptions& options) {
    const View src = builder.operand(Slot::src);
    const Pooling job{
        src,          builder.operand(Slot::dst), builder.operand(Slot::indices), window_of(src.info, options),
        options.kind, options.count_include_pad};
    if (is_better_as_reduction(job))
        launch_reduction(builder, {src, job.dst, job.kind == PoolKind::max ? ReduceKind::max : ReduceKind::mean});
    else
        launch_pooling(builder, job);
}

} // namespace

const Declaration& Pool2d::declaration() {
    static const Defined<Options> pool2d{{
        .name = "pool2d",
        .summary = "2-D max, average or L2 pooling",
        .types = "f32, f16 or bf16, in any mix. For max and avg also u8 or s8, the same in dst, which may have a "
                 "quantization of its own.",
        .workspace = "None, except as for reduce when the window is a whole plane of 256 pixels or more.",
        .limits = "Each pad is less than the dilated kernel. A NaN wins a maximum. A dilated window that meets only "
                  "padding gives 0, or for max -inf at index -1.",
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
        .infer = infer_pool2d,
        .build = build_pool2d,
    }};
    return pool2d;
}

} // namespace cleat
