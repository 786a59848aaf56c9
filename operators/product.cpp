#include "operators/product.hpp"

#include "helpers/tensor/layout.hpp"
#include "kernels/activation.hpp"
#include "kernels/arguments.hpp"
#include "operators/checks.hpp"

#include <cmath>

namespace cleat::detail {
namespace {

Dims batch_of(const TensorInfo& matrix) { return followed_by(matrix.shape, matrix.rank() - 2, {}); }
std::int64_t rows_of(const TensorInfo& matrix) { return matrix.shape[matrix.rank() - 2]; }
std::int64_t columns_of(const TensorInfo& matrix) { return matrix.shape.back(); }

TensorInfo checked_matrices(const Operands& operands, Slot slot, bool transpose) {
    const TensorInfo& info = operands.at(slot);
    if (info.rank() < 2)
        refuse("{} must have a rank of at least 2, got {}", slot.name(), to_string(info.shape));
    return transpose ? transposed(info) : info;
}

/// Sums are added and stored as they are, so a descriptor of them may state only the quantization that they have.
void check_units(Slot slot, const Quantization& sums, const Quantization& a, const Quantization& b) {
    const float unit = a.scale() * b.scale();
    if (!sums.empty() && (b.scales.size() > 1 || sums.zero_point() != 0 || std::abs(sums.scale() / unit - 1) > 1e-6F))
        refuse("{} holds plain sums: it must have no quantization, or the product of the factors' single scales and a "
               "zero point of 0; got scale {} and zero point {}",
               slot.name(), sums.scale(), sums.zero_point());
}

} // namespace

TensorInfo quantized_product(const Operands& operands, Slot a, Slot b, std::int64_t channel_axis,
                             const Activation& activation, Rounding rounding) {
    for (const Slot slot : {a, b})
        if (!is_byte(operands.at(slot).type))
            refuse("{} must have the type u8 or s8, got {}", slot.name(), to_string(operands.at(slot).type));
    if (const Quantization& scales = operands.at(b).quantization; scales.is_per_axis() && scales.axis != channel_axis)
        refuse("{} may be quantized only along axis {}, got axis {}", b.name(), channel_axis, scales.axis);
    check_type(operands, Slot::bias, DataType::s32);

    const TensorInfo* given = operands.find(Slot::dst);
    TensorInfo dst = given != nullptr ? *given : TensorInfo{{}, DataType::s32};
    if (!is_byte(dst.type) && dst.type != DataType::s16 && dst.type != DataType::s32)
        refuse("dst must have the type s32, u8, s8 or s16, got {}", to_string(dst.type));

    for (const Slot slot : {Slot::bias, Slot::dst})
        if (const TensorInfo* sums = operands.find(slot); sums != nullptr && sums->type == DataType::s32)
            check_units(slot, sums->quantization, operands.at(a).quantization, operands.at(b).quantization);

    checked_choice("rounding", rounding);
    check_activation(activation);
    using enum UnaryKind;
    const UnaryKind kind = activation.kind;
    if (kind != identity && kind != relu && (dst.type == DataType::s32 || (kind != relu6 && kind != clip)))
        refuse("activation must be {} for a dst of {}, got {}",
               dst.type == DataType::s32 ? "identity or relu" : "identity, relu, relu6 or clip", to_string(dst.type),
               OptionText<UnaryKind>::print(kind));
    return dst;
}

Operands convolution_output(const Operands& operands, Dims shape, std::int64_t channel_axis,
                            const Activation& activation, Rounding rounding) {
    const TensorInfo& src = operands.at(Slot::src);
    check_shape(operands, Slot::bias, {shape[1]});
    checked_choice("rounding", rounding);
    if (is_byte(src.type)) {
        const TensorInfo dst =
            quantized_product(operands, Slot::src, Slot::weights, channel_axis, activation, rounding);
        return {{Slot::dst, dense_like(src, std::move(shape), dst.type).quantized(dst.quantization)}};
    }
    const DataType type = real_valued_output(operands, {}).type;
    check_activation(activation);
    return {{Slot::dst, dense_like(src, std::move(shape), type)}};
}

Dims product_shape(const Operands& operands, bool trans_a, bool trans_b) {
    const TensorInfo a = checked_matrices(operands, Slot::a, trans_a);
    const TensorInfo b = checked_matrices(operands, Slot::b, trans_b);
    if (columns_of(a) != rows_of(b))
        refuse("b must have {} rows to match the columns of a, got {} (after any transposition, a is {} and b is {})",
               columns_of(a), rows_of(b), to_string(a.shape), to_string(b.shape));
    const std::optional<Dims> batch = broadcast_shapes(batch_of(a), batch_of(b));
    if (!batch)
        refuse("the batch axes of a and b must broadcast, got {} and {}", to_string(batch_of(a)),
               to_string(batch_of(b)));
    return followed_by(*batch, batch->size(), {rows_of(a), columns_of(b)});
}

View as_factor(const View& matrices, bool transpose, const View& dst) {
    const TensorInfo info = transpose ? transposed(matrices.info) : matrices.info;
    return matrices.as(
        broadcast_to(info, followed_by(dst.info.shape, dst.info.rank() - 2, {rows_of(info), columns_of(info)})));
}

} // namespace cleat::detail
