#pragma once

#include <cleat/tensor/binary.hpp>

#include "helpers/runtime/builder.hpp"
#include "kernels/activation.hpp"

namespace cleat::detail {

inline constexpr auto binary_names =
    std::to_array<std::string_view>({"add", "sub", "mul", "div", "min", "max", "pow", "prelu"});

template <>
inline constexpr std::span<const std::string_view> choice_names<BinaryKind> = binary_names;

void launch_unary(Builder& builder, const View& src, const View& dst, const Activation& function,
                  const Activation& activation);

/// `a` and `b` broadcast to `dst`.
void launch_binary(Builder& builder, const View& a, const View& b, const View& dst, const BinaryOptions& options);

} // namespace cleat::detail
