#include "problems/random_gemm.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <set>

namespace cleat::bench {
namespace {

using tools::Workload;

constexpr std::size_t shape_count = 12;
constexpr std::array<std::int64_t, 3> multiples{1, 8, 64};

/// M, N and K.
using Shape = std::array<std::int64_t, 3>;

std::int64_t volume(const Shape& shape) { return shape[0] * shape[1] * shape[2]; }

Shape draw(std::mt19937_64& engine, const std::set<Shape>& known, std::int64_t multiple) {
    Shape shape{};
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        const auto [least, most] = std::ranges::minmax(known, {}, [&](const Shape& each) { return each[axis]; });
        const auto low = static_cast<double>(least[axis]), high = static_cast<double>(most[axis]);
        // The standard's distributions differ between libraries, and its engines do not.
        const double uniform = static_cast<double>(engine()) * 0x1p-64;
        shape[axis] = (std::llround(low * std::pow(high / low, uniform)) + multiple - 1) / multiple * multiple;
    }
    return shape;
}

} // namespace

std::vector<Workload> random_gemms(const std::vector<Workload>& stock, std::uint64_t seed) {
    std::set<Shape> known;
    std::set<std::int64_t> volumes;
    for (const Workload& row : stock)
        if (row.op == "gemm") {
            const Shape shape{row.fields.at("m"), row.fields.at("n"), row.fields.at("k")};
            known.insert(shape);
            volumes.insert(row.fields.value("batch", 1) * volume(shape));
        }
    if (volumes.size() < 2)
        return {};

    std::mt19937_64 engine{seed};
    std::set<Shape> taken = known;
    nlohmann::ordered_json cases;
    while (cases.size() < shape_count) {
        const Shape shape = draw(engine, known, multiples[cases.size() % multiples.size()]);
        if (volume(shape) >= *volumes.begin() && volume(shape) <= *volumes.rbegin() && taken.insert(shape).second)
            cases.push_back({{"name", fmt::format("{}", fmt::join(shape, "x"))},
                             {"m", shape[0]},
                             {"n", shape[1]},
                             {"k", shape[2]}});
    }
    return tools::family_rows(
        std::string{random_gemm_family},
        {{"op", "gemm"}, {"types", nlohmann::ordered_json::array({"f32", "f16"})}, {"cases", cases}});
}

} // namespace cleat::bench
