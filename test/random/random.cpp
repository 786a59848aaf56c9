#include "random/random.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <stdexcept>
#include <string>

namespace cleat::test {
namespace {

std::uint64_t positive_setting(const char* name) {
    const char* const setting = std::getenv(name);
    const std::string_view text = setting ? setting : "1";
    std::uint64_t value = 0;
    if (std::from_chars(text.begin(), text.end(), value).ptr != text.end() || value == 0)
        throw std::invalid_argument{std::string{name} + " must be a positive whole number, not '" + setting + "'"};
    return value;
}

} // namespace

std::uint64_t seed() { return positive_setting("CLEAT_TEST_SEED"); }
int effort() { return static_cast<int>(positive_setting("CLEAT_TEST_CASES")); }

Random::Random(std::string_view purpose, std::uint64_t index) : state_{seed()} {
    for (const char letter : purpose)
        state_ = next() ^ static_cast<unsigned char>(letter);
    state_ = next() ^ index;
}

// SplitMix64.
std::uint64_t Random::next() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

std::int64_t Random::between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(next() % static_cast<std::uint64_t>(high - low + 1));
}

double Random::uniform(double low, double high) {
    return low + (high - low) * static_cast<double>(next() >> 11) * 0x1p-53;
}

Dims Random::permutation(std::size_t rank) {
    Dims axes(rank);
    std::iota(axes.begin(), axes.end(), 0);
    for (std::size_t i = rank; i > 1; --i)
        std::swap(axes[i - 1], axes[next() % i]);
    return axes;
}

Draw::Draw(std::string_view purpose, std::uint64_t family, std::uint64_t member)
    : family_{purpose, family}, member_{purpose, family + ((member + 1) << 32)} {}

Dims Draw::axes(std::size_t rank) {
    Dims chosen = permutation(rank);
    chosen.resize(family_.between(1, std::ssize(chosen)));
    return chosen;
}

std::int64_t Draw::size(std::int64_t limit) {
    const std::int64_t remainder = chance(0.5) ? pick({4, 8, 8}) : pick({1, 2, 3, 5, 6, 7});
    return limit < 8 ? between(1, limit) : 8 * between(0, limit / 8 - 1) + remainder;
}

Dims Draw::shape(std::size_t rank, std::int64_t elements) {
    Dims shape(rank);
    for (const std::int64_t axis : permutation(rank)) {
        const double fair_share = std::pow(static_cast<double>(elements), 1 / static_cast<double>(rank--));
        shape[axis] = size(std::min(elements, 2 * static_cast<std::int64_t>(fair_share)));
        elements = std::max<std::int64_t>(elements / shape[axis], 1);
    }
    return shape;
}

std::string Draw::quantization(std::string_view type, double scale) {
    const float drawn = scale_near(scale);
    return fmt::format(":q[{},{}]", drawn, zero_point(type));
}

std::string Draw::quantization_along(std::size_t axis, std::string_view type, double scale) {
    // Prime periods, which no vector or tile shares.
    const int scale_count = 7, zero_count = pick({1, 5});
    std::string text = fmt::format(":scales[{}", axis);
    for (int i = 0; i < scale_count; ++i)
        text += fmt::format(",{}", scale_near(scale));
    for (int i = 0; i < zero_count; ++i)
        text += fmt::format("{}{}", i == 0 ? "]:zeros[" : ",", zero_point(type));
    return text + "]";
}

float Draw::scale_near(double scale) { return static_cast<float>(scale * member_.uniform(0.5, 1.5)); }

std::int64_t Draw::zero_point(std::string_view type) {
    return (type == "u8" ? 128 : 0) + (chance(0.25) ? 0 : between(-12, 12));
}

Dims Draw::narrowed(Dims shape) {
    for (std::int64_t& size : shape)
        if (chance(0.3))
            size = 1;
    while (!shape.empty() && chance(0.3))
        shape.erase(shape.begin());
    return shape;
}

} // namespace cleat::test
