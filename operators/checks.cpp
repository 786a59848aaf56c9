#include "operators/checks.hpp"

#include "kernels/activation.hpp"

#include <algorithm>

namespace cleat::detail {

DataType common_float_type(const Operands& operands, Slot model, std::initializer_list<Slot> except) {
    const DataType type = operands.at(model).type;
    if (type != DataType::f32 && type != DataType::f16)
        refuse("{} must have the type f32 or f16, got {}", model.name(), to_string(type));
    for (const auto& [slot, info] : operands)
        if (info.type != type && std::ranges::count(except, slot) == 0)
            refuse("{} must have the type of {}, {}, got {}", slot.name(), model.name(), to_string(type),
                   to_string(info.type));
    return type;
}

const TensorInfo& with_rank(const Operands& operands, Slot slot, std::size_t rank, std::string_view meaning) {
    const TensorInfo& info = operands.at(slot);
    if (info.rank() != rank)
        refuse("{} must have rank {}, as {}, got {}", slot.name(), rank, meaning, to_string(info.shape));
    return info;
}

void check_shape(const Operands& operands, Slot slot, const Dims& shape) {
    if (const TensorInfo* info = operands.find(slot); info != nullptr && info->shape != shape)
        refuse("{} must have the shape {}, got {}", slot.name(), to_string(shape), to_string(info->shape));
}

std::int64_t checked_axis(std::string_view option, std::int64_t axis, std::size_t rank) {
    const auto axes = static_cast<std::int64_t>(rank);
    if (rank == 0)
        refuse("{} is {}, but a scalar has no axes", option, axis);
    if (axis < -axes || axis >= axes)
        refuse("{} must be from {} to {} for rank {}, got {}", option, -axes, axes - 1, rank, axis);
    return axis < 0 ? axis + axes : axis;
}

void check_activation(const Activation& activation) {
    on_behalf_of("activation", [&] { device_function(activation); });
}

} // namespace cleat::detail
