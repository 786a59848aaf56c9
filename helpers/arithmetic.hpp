#pragma once

#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace cleat::detail {

template <std::integral T>
constexpr T ceil_div(T value, std::type_identity_t<T> divisor) {
    return (value + divisor - 1) / divisor;
}

template <std::integral T>
constexpr T round_up(T value, std::type_identity_t<T> multiple) {
    return ceil_div(value, multiple) * multiple;
}

/// `a b + c` for values that are not negative, or the largest int64 if that overflows.
constexpr std::int64_t saturating_mul_add(std::int64_t a, std::int64_t b, std::int64_t c = 0) {
    std::int64_t result = 0;
    const bool overflows = __builtin_mul_overflow(a, b, &result) || __builtin_add_overflow(result, c, &result);
    return overflows ? std::numeric_limits<std::int64_t>::max() : result;
}

} // namespace cleat::detail
