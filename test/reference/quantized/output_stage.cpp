#include "reference/quantized/output_stage.hpp"

#include "reference/activation.hpp"

#include <algorithm>
#include <limits>

namespace cleat::test {
namespace {

constexpr std::int64_t power_of_two(int exponent) { return std::int64_t{1} << exponent; }

/// `m 2^-(31 + s)`, with `m` in [2^30, 2^31).
struct Multiplier {
    std::int64_t m = 0;
    int s = 0;

    /// For a sum that has lost its lowest `excess` bits.
    Multiplier(double real, int excess) {
        m = std::llround(std::ldexp(std::frexp(real, &s), 31));
        s = -s - excess;
        if (m == power_of_two(31)) {
            m /= 2;
            --s;
        }
        // Beyond these, every sum but 0 saturates, or every sum gives 0.
        s = std::max(s, -30);
        if (s > 31)
            m = s = 0;
    }
};

std::int64_t round_once(std::int64_t sum, Multiplier by) {
    const std::int64_t product = sum * by.m, unit = power_of_two(31 + by.s);
    const std::int64_t below = product >> (31 + by.s), past_tie = product - below * unit - unit / 2;
    // m is wrong by half at most, and so the product by half the sum.
    if (2 * std::abs(past_tie) <= std::abs(sum))
        return below + (below & 1);
    return past_tie > 0 ? below + 1 : below;
}

std::int64_t round_twice(std::int64_t sum, Multiplier by) {
    if (by.s < 0)
        sum = std::clamp(sum * power_of_two(-by.s), -power_of_two(31), power_of_two(31));
    const std::int64_t high = (sum * by.m + power_of_two(30)) >> 31;
    return std::llround(std::ldexp(static_cast<double>(high), -std::max(by.s, 0)));
}

} // namespace

Real OutputStage::operator()(const Sum& sum, std::int64_t channel) const {
    if (is_float(input_.type))
        return activate(activation_, sum.total());
    std::int64_t total = std::llround(sum.total().value);
    if (dst_.type == DataType::s32)
        return activate(activation_, static_cast<std::int32_t>(total)).value;
    int excess = 0;
    for (; total != static_cast<std::int32_t>(total); total >>= 1)
        ++excess;

    const Affine out{dst_};
    const Multiplier multiplier{double{input_.quantization.scale()} * weights_.quantization.scale(channel) / out.scale,
                                excess};
    const std::int64_t steps = (rounding_ == Rounding::fixed_point ? round_twice : round_once)(total, multiplier);
    // These activations are clamps, so their bounds may be quantized on their own.
    const auto bound = [&](double end) { return out.quantize(static_cast<float>(activate(activation_, end).value)); };
    constexpr double infinity = std::numeric_limits<double>::infinity();
    return std::min(std::max(static_cast<double>(steps + out.zero_point), bound(-infinity)), bound(infinity));
}

} // namespace cleat::test
