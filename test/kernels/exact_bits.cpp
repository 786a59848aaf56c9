// What the suites cannot see, because they hold values as doubles: all 64 bits of an integer, and a NaN's payload.
#include "support/catch.hpp"
#include "support/device.hpp"

#include <cleat/tensor/fill.hpp>

#include <fmt/core.h>

#include <cstring>
#include <limits>

namespace cleat::test::exact_bits_test {
namespace {

/// More than a vector, with a ragged end.
constexpr std::size_t length = 19;

template <class T>
std::vector<T> repeated(std::initializer_list<T> values) {
    std::vector<T> all(length);
    for (std::size_t i = 0; i < length; ++i)
        all[i] = values.begin()[i % values.size()];
    return all;
}

template <class T>
cl::Buffer uploaded(std::initializer_list<T> values) {
    const std::vector<T> all = repeated(values);
    return runtime().upload(std::as_bytes(std::span{all}));
}

/// Runs a case on its inputs, in their declared order, in both shapes of its kernel.
template <class T>
void check_gives(const std::string& line, const std::vector<cl::Buffer>& inputs, std::initializer_list<T> expected) {
    for (const char* variant : {"gpu", "cpu"}) {
        INFO(line << " as " << variant);
        const Operator op = configured(line, runtime().context.with_variant(variant));
        const cl::Buffer dst = uploaded<T>({0x7B});
        TensorPack pack{{Slot::dst, {dst()}}};
        auto input = inputs.begin();
        for (const Operand& operand : op.inputs())
            pack.add(operand.slot, {(*input++)()});
        op.run(queue()(), pack);
        std::vector<T> actual(length);
        std::memcpy(actual.data(), tools::download(queue(), dst, length * sizeof(T)).data(), length * sizeof(T));
        CHECK(actual == repeated(expected));
    }
}

using Long = std::int64_t;
constexpr Long lowest = std::numeric_limits<Long>::min(), highest = std::numeric_limits<Long>::max();
constexpr Long odd = (Long{1} << 53) + 1;

TEST_CASE("s64 arithmetic is exact and wraps", "[exact_bits][small]") {
    const std::vector inputs{uploaded<Long>({highest, lowest, odd, -odd, highest}),
                             uploaded<Long>({1, -1, 2, 0, highest - 1})};
    const auto check = [&](const std::string& kind, std::initializer_list<Long> expected) {
        check_gives("binary a=s64[19] b=s64[19] kind=" + kind, inputs, expected);
    };
    check("add", {lowest, highest, odd + 2, -odd, -3});
    check("sub", {highest - 1, lowest + 1, odd - 2, -odd, 1});
    check("mul", {highest, lowest, 2 * odd, 0, lowest + 2});
    check("div", {highest, lowest, odd / 2, 0, 1});
    check("min", {1, lowest, 2, -odd, highest - 1});
    check("max", {highest, -1, odd, 0, highest});
}

TEST_CASE("compare tells neighbouring s64 values apart", "[exact_bits][small]") {
    const std::vector inputs{uploaded<Long>({highest - 1, odd, lowest, lowest}),
                             uploaded<Long>({highest, odd - 1, lowest, highest})};
    check_gives<std::uint8_t>("compare a=s64[19] b=s64[19] kind=equal", inputs, {0, 0, 1, 0});
    check_gives<std::uint8_t>("compare a=s64[19] b=s64[19] kind=less", inputs, {1, 0, 0, 1});
}

TEST_CASE("a fill's value keeps all 64 bits", "[exact_bits][small]") {
    const std::vector ones{uploaded<Long>({1})};
    for (const Long value : {odd, -odd, highest, lowest, lowest + 1}) {
        check_gives<Long>(fmt::format("fill dst=s64[19] value={}", value), {}, {value});
        check_gives<Long>(fmt::format("pad src=s64[1] pads=-1,19 constant_value={}", value), ones, {value});
    }
    CHECK(static_cast<Long>(FillOptions{.value = odd}.value) == odd);
}

/// Takes `x` and `y` from each side in turn.
template <class Bits>
void check_where_moves(std::string_view type, Bits x, Bits y) {
    check_gives<Bits>(fmt::format("where condition=u8[19] a={0}[19] b={0}[19]", type),
                      {uploaded<std::uint8_t>({1, 1, 0, 0}), uploaded<Bits>({x, y}), uploaded<Bits>({y, x})},
                      {x, y, y, x});
}

TEST_CASE("where keeps every bit", "[exact_bits][small]") {
    // A signalling NaN and a subnormal.
    check_where_moves<std::uint32_t>("f32", 0xFF800123, 0x80000001);
    check_where_moves<std::uint16_t>("f16", 0xFC23, 0x8001);
    check_where_moves<std::uint16_t>("bf16", 0xFF83, 0x8001);
    check_where_moves<Long>("s64", highest, -odd);
}

} // namespace
} // namespace cleat::test::exact_bits_test
