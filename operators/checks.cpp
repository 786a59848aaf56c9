#include "operators/checks.hpp"

#include "helpers/tensor/layout.hpp"
#include "kernels/activation.hpp"
#include "kernels/arguments.hpp"

#include <algorithm>
#include <cmath>

namespace cleat::detail {

DataType common_float_type(const Operands& operands, Slot model, std::initializer_list<Slot> except) {
    const DataType type = operands.at(model).type;
    if (!is_float(type))
        refuse("{} must have the type f32, f16 or bf16, got {}", model.name(), to_string(type));
    for (const auto& [slot, info] : operands)
        if (info.type != type && std::ranges::count(except, slot) == 0)
            refuse("{} must have the type of {}, {}, got {}", slot.name(), model.name(), to_string(type),
                   to_string(info.type));
    return type;
}

DataType float_output(const Operands& operands, Slot model, std::initializer_list<Slot> except) {
    const TensorInfo* dst = operands.find(Slot::dst);
    if (dst == nullptr || !is_float(operands.at(model).type))
        return common_float_type(operands, model, except);
    for (const auto& [slot, info] : operands)
        if (!is_float(info.type) && std::ranges::count(except, slot) == 0)
            refuse("{} must have the type f32, f16 or bf16, since {} has, got {}", slot.name(), model.name(),
                   to_string(info.type));
    return dst->type;
}

TensorInfo real_valued_output(const Operands& operands, Quantization otherwise) {
    const DataType type = operands.at(Slot::src).type;
    if (is_float(type))
        return {{}, float_output(operands, Slot::src, {Slot::indices})};
    if (!is_byte(type))
        refuse("src must have the type f32, f16, bf16, u8 or s8, got {}", to_string(type));
    const TensorInfo* dst = operands.find(Slot::dst);
    return TensorInfo{{}, type}.quantized(dst != nullptr ? dst->quantization : std::move(otherwise));
}

Operands moved_from(const TensorInfo& src, Dims shape) {
    const TensorInfo dst = shape.size() == src.rank() ? dense_like(src, shape, src.type) : TensorInfo{shape, src.type};
    return {{Slot::dst, dst.quantized(src.quantization)}};
}

void check_fill_value(std::string_view option, long double value, const TensorInfo& info) {
    if (is_float(info.type) || !info.quantization.empty())
        return;
    const auto [lowest, highest] = range_of(info.type);
    if (value != std::trunc(value) || value < lowest || value > highest)
        refuse("{} must be a whole number that {} can hold, got {}", option, to_string(info.type),
               OptionText<long double>::print(value));
}

void check_list(std::string_view option, const Dims& values, std::size_t count, std::int64_t least) {
    const auto in_range = [&](std::int64_t value) { return value >= least && value <= max_elements; };
    if (values.size() != count || !std::ranges::all_of(values, in_range))
        refuse("{} must be {} values from {} to {}, got {}", option, count, least, max_elements, to_string(values));
}

void check_range(std::string_view option, std::int64_t value, std::int64_t least, std::int64_t most) {
    if (value < least || value > most)
        refuse("{} must be from {} to {}, got {}", option, least, most, value);
}

void check_magnitude(std::string_view option, float value) {
    if (!std::isfinite(value) || value < 0)
        refuse("{} must be finite and not negative, got {}", option, value);
}

const TensorInfo& with_rank(const Operands& operands, Slot slot, std::size_t rank, std::string_view meaning) {
    const TensorInfo& info = operands.at(slot);
    if (info.rank() != rank)
        refuse("{} must have rank {}, as {}, got {}", slot.name(), rank, meaning, to_string(info.shape));
    return info;
}

void check_type(const Operands& operands, Slot slot, DataType type) {
    if (const TensorInfo* info = operands.find(slot); info != nullptr && info->type != type)
        refuse("{} must have the type {}, got {}", slot.name(), to_string(type), to_string(info->type));
}

void check_index_type(const Operands& operands, Slot slot) {
    const TensorInfo* info = operands.find(slot);
    if (info != nullptr && info->type != DataType::s32 && info->type != DataType::s64)
        refuse("{} must have the type s32 or s64, got {}", slot.name(), to_string(info->type));
}

void check_shape(const Operands& operands, Slot slot, const Dims& shape) {
    if (const TensorInfo* info = operands.find(slot); info != nullptr && info->shape != shape)
        refuse("{} must have the shape {}, got {}", slot.name(), to_string(shape), to_string(info->shape));
}

std::int64_t checked_axis(std::string_view option, std::int64_t axis, std::size_t rank) {
    const auto axes = static_cast<std::int64_t>(rank);
    if (rank == 0)
        refuse("{} is {}, but src is a scalar and has no axes", option, axis);
    if (axis < -axes || axis >= axes)
        refuse("{} must be from {} to {} for rank {}, got {}", option, -axes, axes - 1, rank, axis);
    return axis < 0 ? axis + axes : axis;
}

Dims checked_axes(const Dims& axes, std::size_t rank) {
    Dims checked;
    for (const std::int64_t axis : axes) {
        checked.push_back(checked_axis("axes", axis, rank));
        if (std::ranges::count(checked, checked.back()) > 1)
            refuse("axes lists axis {} twice, in {}", checked.back(), to_string(axes));
    }
    return axes.empty() ? axes_up_to(rank) : checked;
}

SlotInfo status_slot(std::string_view fault, std::string_view help) {
    return {.slot = Slot::status, .help = help, .optional = true, .fault = fault};
}

Operands with_status(Operands outputs, const Operands& operands) {
    if (operands.find(Slot::status) != nullptr)
        outputs.add(Slot::status, {{2}, DataType::s64});
    return outputs;
}

void check_activation(const Activation& activation) {
    with_error_prefix("activation", [&] { device_function(activation); });
}

} // namespace cleat::detail
