#include <cleat/tensor/upsample_zeros.hpp>

#include "helpers/declaration/definition.hpp"
#include "kernels/movement/resample.hpp"
#include "operators/checks.hpp"

namespace cleat {

using namespace detail;

namespace {

Operands infer_upsample_zeros(const Operands& operands, const UpsampleZerosOptions& options) {
    const TensorInfo& src = with_rank(operands, Slot::src, 4, "[N,C,H,W]");
    check_list("the plane of src", {src.shape[2], src.shape[3]}, 2, 1);
    check_list("strides", options.strides, 2, 1);
    check_list("pads", options.pads, 4, 0);
    Dims shape = src.shape;
    for (const std::size_t axis : {0, 1})
        shape[2 + axis] =
            (shape[2 + axis] - 1) * options.strides[axis] + 1 + options.pads[axis] + options.pads[axis + 2];
    return moved_from(src, shape);
}

void build_upsample_zeros(Builder& builder, const UpsampleZerosOptions& options) {
    launch_resample(
        builder, builder.operand(Slot::src), builder.operand(Slot::dst),
        {padded_axis(2, options.pads[0], options.strides[0]), padded_axis(3, options.pads[1], options.strides[1])},
        "constant");
}

} // namespace

const Declaration& UpsampleZeros::declaration() {
    static const Defined<Options> upsample_zeros{{
        .name = "upsample_zeros",
        .summary = "Sets pixels apart, with real zeros between and around them",
        .types = "Any. dst has the type and quantization of src.",
        .inputs = {{Slot::src, "[N,C,H,W]"}},
        .outputs = {{Slot::dst, "a side of n becomes (n - 1) stride + 1 and its pads"}},
        .options = {{"strides", &Options::strides, "height, width"},
                    {"pads", &Options::pads, "top, left, bottom, right"}},
        .infer = infer_upsample_zeros,
        .build = build_upsample_zeros,
    }};
    return upsample_zeros;
}

} // namespace cleat
