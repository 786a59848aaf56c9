#include <cleat/tensor/copy.hpp>

#include "helpers/declaration/definition.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/movement/copy.hpp"
#include "kernels/movement/quantization.hpp"

namespace cleat {

using namespace detail;

namespace {

Operands infer_copy(const Operands& operands, const CopyOptions& /*options*/) {
    const TensorInfo& src = operands.at(Slot::src);
    const TensorInfo* dst = operands.find(Slot::dst);
    const TensorInfo& model = dst != nullptr ? *dst : src;
    return {{Slot::dst, TensorInfo{src.shape, model.type}.quantized(model.quantization)}};
}

std::optional<Expression> copy_expression(const Arguments& operands, const CopyOptions& options) {
    const View& src = operands[Slot::src];
    const TensorInfo& dst = operands[Slot::dst].info;
    const auto is_simple = [](const TensorInfo& info) {
        return is_float(info.type) || (size_of(info.type) <= 2 && !info.quantization.is_per_axis());
    };
    Expression e;
    if (src.info.type == dst.type && src.info.quantization == dst.quantization)
        e.load(src);
    else if (src.info.quantization.empty() && dst.quantization.empty())
        e.cast(e.load(src), dst.type, options.saturate);
    else if (is_simple(src.info) && is_simple(dst) && is_float(src.info.type) != is_float(dst.type))
        e.quantize(e.load_real(src), dst);
    else
        return std::nullopt;
    return e;
}

void build_copy(Builder& builder, const CopyOptions& options) {
    const View src = builder.operand(Slot::src);
    const View dst = builder.operand(Slot::dst);
    const bool is_plain = src.info.quantization.empty() && dst.info.quantization.empty();
    if (is_plain || (src.info.type == dst.info.type && src.info.quantization == dst.info.quantization))
        launch_copy(builder, src, dst, options.saturate);
    else
        launch_requantize(builder, src, dst);
}

} // namespace

const Declaration& Copy::declaration() {
    static const Defined<Options> copy{{
        .name = "copy",
        .summary = "Copies between any layouts and types; also casts, quantizes and dequantizes",
        .types = "Any, on either side, quantized per tensor, per axis or not at all.",
        .workspace = "Scales per axis are a Persistent table.",
        .limits = "A cast from a float to a plain integer truncates and saturates. If either side is quantized, real "
                  "values are f32, as in ONNX; they round to even and saturate. NaN gives the real value 0.",
        .inputs = {{.slot = Slot::src, .help = "any shape", .per_axis = true}},
        .outputs = {{.slot = Slot::dst, .help = "the shape of src", .in_place_of = {Slot::src}, .per_axis = true}},
        .options = {{"saturate", &Options::saturate,
                     "otherwise a cast between plain integer types keeps the low bits, as ONNX's Cast does"}},
        .infer = infer_copy,
        .build = build_copy,
        .expression = copy_expression,
    }};
    return copy;
}

} // namespace cleat
