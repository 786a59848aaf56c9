// The checks that shape functions share. Each refuses with the name of the slot or option at fault.
#pragma once

#include <cleat/activation.hpp>
#include <cleat/declaration.hpp>

#include "helpers/declaration/option_text.hpp"

namespace cleat::detail {

/// Every operand but those in `except` has the type of `model`, which is a floating-point one. Returns it.
DataType common_float_type(const Operands& operands, Slot model, std::initializer_list<Slot> except = {});

/// For an operator that takes any mix of floating-point types, in all operands but those in `except`. Returns the type
/// of `dst`: its own if it is among the operands, and otherwise that of the inputs, which must then agree.
DataType float_output(const Operands& operands, Slot model, std::initializer_list<Slot> except = {});

/// What such an operator's declaration says of its types.
inline constexpr std::string_view any_floats = "f32, f16 or bf16, in any mix if the type of dst is given.";

/// For an operator that computes on real values: `src` is floating-point, u8 or s8. Returns a descriptor with the type
/// of `dst`, and its quantization: its own if it is among the operands, else `otherwise`.
TensorInfo real_valued_output(const Operands& operands, Quantization otherwise);

/// For an operator that only moves elements: a dense `dst` with the type and quantization of `src`, and its layout if
/// the ranks agree.
Operands moved_from(const TensorInfo& src, Dims shape);

/// `value` is one that a tensor of this descriptor can be filled with.
void check_fill_value(std::string_view option, long double value, const TensorInfo& info);

/// There are `count` values, each from `least` to the limit on sizes.
void check_list(std::string_view option, const Dims& values, std::size_t count, std::int64_t least);

void check_range(std::string_view option, std::int64_t value, std::int64_t least, std::int64_t most);

/// Not negative, and finite.
void check_magnitude(std::string_view option, float value);

const TensorInfo& with_rank(const Operands& operands, Slot slot, std::size_t rank, std::string_view meaning);

/// If the slot is present, it has this type.
void check_type(const Operands& operands, Slot slot, DataType type);

/// If the slot is present, it is s32 or s64.
void check_index_type(const Operands& operands, Slot slot);

/// If the slot is present, it has this shape.
void check_shape(const Operands& operands, Slot slot, const Dims& shape);

/// `axis`, counted from the front.
std::int64_t checked_axis(std::string_view option, std::int64_t axis, std::size_t rank);

/// The option `axes`, counted from the front, with none twice. Empty stands for all.
Dims checked_axes(const Dims& axes, std::size_t rank);

/// The name of a choice, which is refused if it is none of its enumeration's values.
template <class Enum>
std::string checked_choice(std::string_view option, Enum value) {
    return with_error_prefix(option, [&] { return OptionText<Enum>::print(value); });
}

/// The declaration of a `status`; see SlotInfo::fault.
SlotInfo status_slot(std::string_view fault, std::string_view help);

/// `outputs`, and a `status` if one is among the operands.
Operands with_status(Operands outputs, const Operands& operands);

void check_activation(const Activation& activation);

} // namespace cleat::detail
