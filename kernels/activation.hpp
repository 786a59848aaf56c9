#pragma once

#include <cleat/tensor/binary.hpp>
#include <cleat/tensor/compare.hpp>

#include "cl_kernels/args/common.h"
#include "helpers/declaration/option_text.hpp"

#include <array>

namespace cleat::detail {

inline constexpr auto unary_names = std::to_array<std::string_view>({
    "identity", "relu",     "relu6",     "clip",       "leaky_relu",   "thresholded_relu",
    "elu",      "selu",     "celu",      "sigmoid",    "hard_sigmoid", "hard_swish",
    "silu",     "gelu",     "gelu_tanh", "mish",       "tanh",         "scaled_tanh",
    "softplus", "softsign", "linear",    "abs",        "neg",          "sign",
    "square",   "sqrt",     "rsqrt",     "reciprocal", "exp",          "log",
    "erf",      "sin",      "cos",       "floor",      "ceil",         "round",
    "tan",      "asin",     "acos",      "atan",       "sinh",         "cosh",
    "asinh",    "acosh",    "atanh",
});
static_assert(unary_names.size() == static_cast<std::size_t>(UnaryKind::atanh) + 1);

template <>
inline constexpr std::span<const std::string_view> choice_names<UnaryKind> = unary_names;

inline constexpr auto binary_names =
    std::to_array<std::string_view>({"add", "sub", "mul", "div", "min", "max", "pow", "prelu", "mod", "fmod",
                                     "bitwise_and", "bitwise_or", "bitwise_xor", "shift_left", "shift_right"});

template <>
inline constexpr std::span<const std::string_view> choice_names<BinaryKind> = binary_names;

inline constexpr auto compare_names =
    std::to_array<std::string_view>({"equal", "not_equal", "less", "less_equal", "greater", "greater_equal"});

template <>
inline constexpr std::span<const std::string_view> choice_names<CompareKind> = compare_names;

inline constexpr auto rounding_names = std::to_array<std::string_view>({"nearest_even", "fixed_point"});

template <>
inline constexpr std::span<const std::string_view> choice_names<Rounding> = rounding_names;

template <>
struct OptionText<Activation> {
    static std::string syntax() { return "KIND[,ALPHA[,BETA]]"; }
    static Activation parse(std::string_view list);
    static std::string print(const Activation& activation) { return OptionText<UnaryKind>::print(activation.kind); }
};

/// A function of cl_kernels/activation.h, and its arguments.
struct DeviceFunction {
    std::string name;
    ActivationArgs args;
};

/// Fills in the defaults. Refuses a parameter that the kind does not take or cannot use.
DeviceFunction device_function(const Activation& activation);

} // namespace cleat::detail
