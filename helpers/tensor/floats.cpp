#include "helpers/tensor/floats.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace cleat::detail {

namespace {

/// A 16-bit float with this many bits of fraction.
std::int64_t short_float_bits(long double value, int fraction_bits) {
    const std::int64_t sign = std::signbit(value) ? 0x8000 : 0;
    const std::int64_t infinity = 0x7FFF >> fraction_bits << fraction_bits;
    if (!std::isfinite(value))
        return sign | infinity | (std::isnan(value) ? 1 << (fraction_bits - 1) : 0);
    // A significand that rounds up to a power of two carries into the exponent, as it should.
    const int min_exponent = 2 - (1 << (14 - fraction_bits));
    const int exponent = std::max(std::ilogb(value), min_exponent);
    const std::int64_t significand = std::llrint(std::ldexp(std::abs(value), fraction_bits - exponent));
    return sign | std::min((std::int64_t{exponent - min_exponent} << fraction_bits) + significand, infinity);
}

} // namespace

std::uint32_t float_bits(DataType type, long double value) {
    if (type == DataType::f32)
        return std::bit_cast<std::uint32_t>(static_cast<float>(value));
    return static_cast<std::uint32_t>(short_float_bits(value, type == DataType::f16 ? 10 : 7));
}

float rounded_to(DataType type, long double value) {
    const std::uint32_t bits = float_bits(type, value);
    if (type != DataType::f16)
        return std::bit_cast<float>(type == DataType::bf16 ? bits << 16 : bits);
    // Its fields at a float's places are worth 2^112 times less, subnormal or not; but for the highest exponent.
    const std::uint32_t sign = (bits & 0x8000) << 16, fields = (bits & 0x7FFF) << 13;
    return (bits & 0x7C00) == 0x7C00 ? std::bit_cast<float>(sign | fields | 0x7F800000)
                                     : std::bit_cast<float>(sign | fields) * 0x1p112F;
}

} // namespace cleat::detail
