#include "common/elements.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace cleat::tools {
namespace {

double power_of_two(int exponent) { return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << 52); }
int exponent_of(double positive) { return static_cast<int>(std::bit_cast<std::uint64_t>(positive) >> 52) - 1023; }

/// A float of 16 bits, laid out as in IEEE 754.
template <int FractionBits>
struct NarrowFloat {
    static constexpr unsigned sign_bit = 0x8000;
    static constexpr int infinity = 0x8000 - (1 << FractionBits);
    static constexpr int nan = infinity + (1 << (FractionBits - 1));
    static constexpr int max_exponent = (infinity >> FractionBits) / 2;
    static constexpr int min_exponent = 1 - max_exponent;

    static std::uint16_t encode(double value) {
        const unsigned sign = std::signbit(value) ? sign_bit : 0;
        const double magnitude = std::fabs(value);
        if (exponent_of(magnitude) > max_exponent)
            return static_cast<std::uint16_t>(sign | (std::isnan(value) ? nan : infinity));
        // The significand keeps its leading one, so adding it bumps the exponent field, and again if rounding carries.
        const int exponent = std::max(exponent_of(magnitude), min_exponent);
        const long significand = std::lrint(magnitude * power_of_two(FractionBits - exponent));
        return static_cast<std::uint16_t>(sign | (((exponent - min_exponent) << FractionBits) + significand));
    }

    static float decode(std::uint16_t bits) {
        const float sign = (bits & sign_bit) != 0 ? -1 : 1;
        const int magnitude = static_cast<int>(bits & ~sign_bit);
        if (magnitude >= infinity)
            return magnitude == infinity ? sign * INFINITY : NAN;
        const int steps = std::max((magnitude >> FractionBits) - 1, 0);
        const int significand = magnitude - (steps << FractionBits);
        return sign * static_cast<float>(significand * power_of_two(min_exponent + steps - FractionBits));
    }
};

using F16 = NarrowFloat<10>;
using BF16 = NarrowFloat<7>;

template <class T>
T load(const std::byte* array, std::size_t index) {
    T value{};
    std::memcpy(&value, array + index * sizeof(T), sizeof(T));
    return value;
}

template <class T>
void store(std::byte* array, std::size_t index, T value) {
    std::memcpy(array + index * sizeof(T), &value, sizeof(T));
}

template <class Integer>
Integer saturate(double value) {
    using Limits = std::numeric_limits<Integer>;
    if (std::isnan(value))
        return 0;
    if (value >= static_cast<double>(Limits::max()))
        return Limits::max();
    return static_cast<Integer>(std::max(value, static_cast<double>(Limits::min())));
}

void convert_into(std::byte* target, DataType to, std::span<const std::byte> array, DataType from) {
    if (from == to) {
        std::ranges::copy(array, target);
        return;
    }
    const std::size_t count = array.size() / size_of(from);
    for (std::size_t i = 0; i < count; ++i)
        store_element(to, target, i, load_element(from, array.data(), i));
}

} // namespace

double load_element(DataType type, const std::byte* array, std::size_t index) {
    switch (type) {
    case DataType::f32: return load<float>(array, index);
    case DataType::f16: return F16::decode(load<std::uint16_t>(array, index));
    case DataType::bf16: return BF16::decode(load<std::uint16_t>(array, index));
    case DataType::u8: return load<std::uint8_t>(array, index);
    case DataType::s8: return load<std::int8_t>(array, index);
    case DataType::s16: return load<std::int16_t>(array, index);
    case DataType::s32: return load<std::int32_t>(array, index);
    case DataType::s64: return static_cast<double>(load<std::int64_t>(array, index));
    }
    return NAN;
}

void store_element(DataType type, std::byte* array, std::size_t index, double value) {
    switch (type) {
    case DataType::f32: return store(array, index, static_cast<float>(value));
    case DataType::f16: return store(array, index, F16::encode(value));
    case DataType::bf16: return store(array, index, BF16::encode(value));
    case DataType::u8: return store(array, index, saturate<std::uint8_t>(value));
    case DataType::s8: return store(array, index, saturate<std::int8_t>(value));
    case DataType::s16: return store(array, index, saturate<std::int16_t>(value));
    case DataType::s32: return store(array, index, saturate<std::int32_t>(value));
    case DataType::s64: return store(array, index, saturate<std::int64_t>(value));
    }
}

std::vector<std::byte> convert(std::span<const std::byte> array, DataType from, DataType to) {
    std::vector<std::byte> result(array.size() / size_of(from) * size_of(to));
    convert_into(result.data(), to, array, from);
    return result;
}

std::vector<std::byte> from_floats(std::span<const float> values, DataType type) {
    return convert(std::as_bytes(values), DataType::f32, type);
}

std::vector<float> to_floats(std::span<const std::byte> array, DataType type) {
    std::vector<float> values(array.size() / size_of(type));
    convert_into(std::as_writable_bytes(std::span{values}).data(), DataType::f32, array, type);
    return values;
}

} // namespace cleat::tools
