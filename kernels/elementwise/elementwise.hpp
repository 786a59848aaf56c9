#pragma once

#include <cleat/tensor/binary.hpp>
#include <cleat/tensor/compare.hpp>

#include "kernels/activation.hpp"
#include "kernels/arguments.hpp"

namespace cleat::detail {

inline constexpr auto binary_names =
    std::to_array<std::string_view>({"add", "sub", "mul", "div", "min", "max", "pow", "prelu"});

template <>
inline constexpr std::span<const std::string_view> choice_names<BinaryKind> = binary_names;

inline constexpr auto compare_names =
    std::to_array<std::string_view>({"equal", "not_equal", "less", "less_equal", "greater", "greater_equal"});

template <>
inline constexpr std::span<const std::string_view> choice_names<CompareKind> = compare_names;

void launch_unary(Builder& builder, const View& src, const View& dst, const Activation& function,
                  const Activation& activation);

// The inputs of these broadcast to `dst`.
void launch_binary(Builder& builder, const View& a, const View& b, const View& dst, const BinaryOptions& options);
void launch_compare(Builder& builder, const View& a, const View& b, const View& dst, CompareKind kind);
void launch_where(Builder& builder, const View& condition, const View& a, const View& b, const View& dst);

} // namespace cleat::detail
