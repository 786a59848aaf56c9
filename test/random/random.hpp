// Seeded random numbers, the same with every standard library.
#pragma once

#include <cleat/tensor_info.hpp>

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

namespace cleat::test {

/// `CLEAT_TEST_SEED`, from which all data and all random cases follow.
[[nodiscard]] std::uint64_t seed();
/// `CLEAT_TEST_CASES`, which multiplies the number of random cases.
[[nodiscard]] int effort();

class Random {
public:
    /// The stream for one purpose under `seed()`.
    explicit Random(std::string_view purpose, std::uint64_t index = 0);

    /// Both ends included.
    std::int64_t between(std::int64_t low, std::int64_t high);
    double uniform(double low, double high);
    /// The axes of a tensor in any order.
    Dims permutation(std::size_t rank);

private:
    std::uint64_t next();
    std::uint64_t state_;
};

/// The dice for one random case. Compiling a program costs far more than running it, so cases come in families that
/// need only one: members agree on every `pick` and `chance`, and on each `size` modulo 8.
class Draw {
public:
    Draw(std::string_view purpose, std::uint64_t family, std::uint64_t member);

    template <class T>
    T pick(std::initializer_list<T> choices) {
        return choices.begin()[family_.between(0, static_cast<std::int64_t>(choices.size()) - 1)];
    }
    bool chance(double probability) { return family_.uniform(0, 1) < probability; }
    Dims permutation(std::size_t rank) { return family_.permutation(rank); }
    /// One or more of the axes, in any order.
    Dims axes(std::size_t rank);
    /// From 1 to about `limit`; half of the families get multiples of a vector's width.
    std::int64_t size(std::int64_t limit);
    /// With about `elements` elements at most.
    Dims shape(std::size_t rank, std::int64_t elements);
    /// Differs between members. Both ends included.
    std::int64_t between(std::int64_t low, std::int64_t high) { return member_.between(low, high); }

    const char* float_type() { return pick({"f32", "f32", "f32", "f16", "bf16"}); }
    /// An option, with a space before it. It matters only to f32, on tensor cores or by Winograd.
    const char* math() { return pick({"", " math=tf32", " math=split", " math=winograd"}); }
    const char* any_type() { return pick({"f32", "f16", "bf16", "u8", "s8", "s16", "s32", "s64"}); }
    const char* byte_type() { return pick({"u8", "s8"}); }
    /// A case's `:q[...]`, with a scale near `scale` and a zero point near the middle of the type.
    std::string quantization(std::string_view type, double scale = 0.05);
    /// The same for each index of an axis.
    std::string quantization_along(std::size_t axis, std::string_view type, double scale = 0.05);
    /// A shape that broadcasts to `shape`.
    Dims narrowed(Dims shape);

private:
    float scale_near(double scale);
    std::int64_t zero_point(std::string_view type);

    Random family_;
    Random member_;
};

} // namespace cleat::test
