// The floating-point types on the host. Both functions round to nearest, with ties to even.
#pragma once

#include <cleat/tensor_info.hpp>

namespace cleat::detail {

std::uint32_t float_bits(DataType type, long double value);

float rounded_to(DataType type, long double value);

} // namespace cleat::detail
