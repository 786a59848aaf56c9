#include <cleat/vision/fill_border.hpp>

#include "helpers/declaration/definition.hpp"
#include "kernels/movement/resample.hpp"
#include "operators/picture.hpp"

namespace cleat {

using namespace detail;

namespace {

Operands infer_fill_border(const Operands& operands, const FillBorderOptions& options) {
    const TensorInfo& src = operands.at(Slot::src);
    if (src.rank() < 2)
        refuse("src must have rank 2 or more, as [...,H,W], got {}", to_string(src.shape));
    check_list("pads", options.pads, 4, 0);
    check_border(options.border);
    check_fill_value("border_value", options.border_value, src);

    Dims shape = src.shape;
    for (const std::size_t i : {0, 1}) {
        std::int64_t& size = shape[src.rank() - 2 + i];
        const std::int64_t margins = options.pads[i] + options.pads[i + 2];
        if (size == 0 && margins > 0 && (options.border == Border::reflect101 || options.border == Border::replicate))
            refuse("this border needs a pixel to repeat, but src is {}", to_string(src.shape));
        size += margins;
    }
    return moved_from(src, shape);
}

void build_fill_border(Builder& builder, const FillBorderOptions& options) {
    const View src = builder.operand(Slot::src);
    const auto y = static_cast<std::int64_t>(src.info.rank()) - 2;
    const char* const mode = options.border == Border::reflect101  ? "reflect"
                             : options.border == Border::replicate ? "edge"
                                                                   : "constant";
    launch_resample(builder, src, builder.operand(Slot::dst),
                    {padded_axis(y, options.pads[0]), padded_axis(y + 1, options.pads[1])}, mode, options.border_value);
}

} // namespace

const Declaration& FillBorder::declaration() {
    static const Defined<Options> fill_border{{
        .name = "fill_border",
        .summary = "Copies pictures with a margin round each",
        .types = "Any. dst has the type and quantization of src.",
        .inputs = {{Slot::src, "[...,H,W]"}},
        .outputs = {{Slot::dst, "src with its pads"}},
        .options = {{"pads", &Options::pads, "top, left, bottom, right"},
                    {"border", &Options::border, border_help},
                    {"border_value", &Options::border_value, border_value_help}},
        .infer = infer_fill_border,
        .build = build_fill_border,
    }};
    return fill_border;
}

} // namespace cleat
