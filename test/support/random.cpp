#include "support/random.hpp"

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

Dims Draw::narrowed(Dims shape) {
    for (std::int64_t& size : shape)
        if (chance(0.3))
            size = 1;
    while (!shape.empty() && chance(0.3))
        shape.erase(shape.begin());
    return shape;
}

} // namespace cleat::test
