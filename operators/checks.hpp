// The checks that shape functions share. Each refuses with the name of the slot or option at fault.
#pragma once

#include <cleat/activation.hpp>
#include <cleat/operands.hpp>

namespace cleat::detail {

/// Every operand but those in `except` has the type of `model`, which is a floating-point one. Returns it.
DataType common_float_type(const Operands& operands, Slot model, std::initializer_list<Slot> except = {});

const TensorInfo& with_rank(const Operands& operands, Slot slot, std::size_t rank, std::string_view meaning);

/// If the slot is present, it has this shape.
void check_shape(const Operands& operands, Slot slot, const Dims& shape);

/// `axis`, counted from the front.
std::int64_t checked_axis(std::string_view option, std::int64_t axis, std::size_t rank);

void check_activation(const Activation& activation);

} // namespace cleat::detail
