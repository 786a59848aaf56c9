// What the shape functions of the operators that work element by element share.
#pragma once

#include "helpers/tensor/view.hpp"

namespace cleat::detail {

void check_unquantized(const Operands& operands, Slot slot);

/// `a` and `b` have one type, and neither is quantized.
void check_plain_pair(const Operands& operands);

/// A dense tensor of the shape that `inputs` broadcast to, laid out like the first of them that has that shape. Refuses
/// shapes that conflict.
TensorInfo broadcast_output(const Operands& operands, std::initializer_list<Slot> inputs, DataType type);

/// An input with the shape of `dst`.
View broadcast_input(const Arguments& operands, Slot slot);

} // namespace cleat::detail
