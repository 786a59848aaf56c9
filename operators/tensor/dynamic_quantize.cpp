#include <cleat/tensor/dynamic_quantize.hpp>

#include "helpers/declaration/definition.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/movement/copy.hpp"
#include "kernels/reduce/dynamic_quantize.hpp"
#include "operators/checks.hpp"

namespace cleat {

using namespace detail;

namespace {

Operands infer_dynamic_quantize(const Operands& operands, const DynamicQuantizeOptions& /*options*/) {
    const TensorInfo& src = operands.at(Slot::src);
    common_float_type({{Slot::src, src}}, Slot::src);
    const TensorInfo* const centered = operands.find(DynamicQuantize::centered);
    const DataType type = centered != nullptr && is_float(centered->type) ? centered->type : DataType::f16;
    return {{Slot::dst, dense_like(src, src.shape, DataType::u8)},
            {Slot::scale, {{}, DataType::f32}},
            {DynamicQuantize::zero_point, {{}, DataType::u8}},
            {DynamicQuantize::centered, dense_like(src, src.shape, type)}};
}

void build_dynamic_quantize(Builder& builder, const DynamicQuantizeOptions& /*options*/) {
    const View src = builder.operand(Slot::src), scale = builder.operand(Slot::scale),
               zero_point = builder.operand(DynamicQuantize::zero_point);
    if (src.info.elements() > 0)
        return launch_dynamic_quantize(builder, src, builder.operand(Slot::dst), scale, zero_point,
                                       builder.operand(DynamicQuantize::centered));
    launch_fill(builder, scale, 1);
    launch_fill(builder, zero_point, 0);
}

} // namespace

const Declaration& DynamicQuantize::declaration() {
    static const Defined<Options> dynamic_quantize{{
        .name = "dynamic_quantize",
        .summary = "Quantizes floats to 8 bits by their own range",
        .types = "f32, f16 or bf16.",
        .workspace = "The range that each work-group finds.",
        .limits = "The range always holds 0, and leaves NaNs out. If it is 0 alone, the scale is 1.",
        .inputs = {{Slot::src, "any shape"}},
        .outputs = {{Slot::dst, "u8: the shape of src"},
                    {Slot::scale, "f32 []"},
                    {zero_point, "u8 []"},
                    {centered, "f16, or another float if given: dst less zero_point", optional}},
        .infer = infer_dynamic_quantize,
        .build = build_dynamic_quantize,
    }};
    return dynamic_quantize;
}

} // namespace cleat
