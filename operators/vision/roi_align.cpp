#include <cleat/vision/roi_align.hpp>

#include "helpers/declaration/definition.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/conv/pool2d.hpp"
#include "kernels/movement/interpolate.hpp"
#include "kernels/reduce/status.hpp"
#include "operators/checks.hpp"

namespace cleat {

using namespace detail;

namespace {

Operands infer_roi_align(const Operands& operands, const RoiAlignOptions& options) {
    if (checked_choice("mode", options.mode) == "l2")
        refuse("mode must be avg or max");
    check_range("output_height", options.output_height, 1, longest_filtered_axis);
    check_range("output_width", options.output_width, 1, longest_filtered_axis);
    check_range("sampling_ratio", options.sampling_ratio, 0, 1024);
    check_magnitude("spatial_scale", options.spatial_scale);
    const TensorInfo& src = with_rank(operands, Slot::src, 4, "[N,C,H,W]");
    for (const std::size_t axis : {2, 3})
        check_range("each side of src", src.shape[axis], 1, longest_filtered_axis);
    const std::int64_t regions = with_rank(operands, Slot::indices, 1, "[R]").shape[0];
    check_index_type(operands, Slot::indices);
    check_shape(operands, RoiAlign::rois, {regions, 4});
    const Dims shape{regions, src.shape[1], options.output_height, options.output_width};
    return with_status(
        {{Slot::dst, dense_like(src, shape, float_output(operands, Slot::src, {Slot::indices, Slot::status}))}},
        operands);
}

void build_roi_align(Builder& builder, const RoiAlignOptions& options) {
    launch_status(builder, builder.operand(Slot::indices),
                  {0, static_cast<std::uint64_t>(builder.operand(Slot::src).info.shape[0])});
    launch_roi_align(builder, options);
}

} // namespace

const Declaration& RoiAlign::declaration() {
    static const Defined<Options> roi_align{{
        .name = "roi_align",
        .summary = "Pools regions of pictures to one size, by bilinear samples",
        .types = "f32, f16 or bf16, in any mix if the type of dst is given, with s32 or s64 indices.",
        .limits = "A sample more than a pixel outside the picture is 0. An index out of range is an error, which "
                  "status reports, and gives zeros.",
        .inputs = {{Slot::src, "[N,C,H,W]"}, {rois, "[R,4]: x1, y1, x2, y2"}, {Slot::indices, "[R]: their pictures"}},
        .outputs = {{Slot::dst, "[R,C,OH,OW]"},
                    status_slot("index out of range", "s64 [2]: the place and value of the first bad index, or -1")},
        .options = {{"mode", &Options::mode, "avg, or as in ONNX the max of the samples' weighted corners"},
                    {"output_height", &Options::output_height, "OH"},
                    {"output_width", &Options::output_width, "OW"},
                    {"sampling_ratio", &Options::sampling_ratio,
                     "samples along each side of a bin; 0 for one to a pixel"},
                    {"spatial_scale", &Options::spatial_scale, "from rois to pixels"},
                    {"aligned", &Options::aligned, "ONNX's half_pixel"}},
        .infer = infer_roi_align,
        .build = build_roi_align,
    }};
    return roi_align;
}

} // namespace cleat
