#include "reference/real.hpp"

#include <algorithm>
#include <limits>

namespace cleat::test {
namespace {

/// The most that one unit in the last place of an f32 is, relative to its value.
constexpr double ulp = 0x1p-23;
constexpr double half_ulp = ulp / 2;
/// A device may flush anything smaller to zero.
constexpr double smallest_normal = std::numeric_limits<float>::min();

/// Over a range this small, a function is at its extremes at the ends.
template <class Function>
Real evaluate(Function function, Real x, Real y, double ulps) {
    const double value = function(x.value, y.value);
    if (!std::isfinite(value))
        return value;
    double inherited = 0;
    if (x.error != 0 || y.error != 0)
        for (const double dx : {-x.error, x.error})
            for (const double dy : {-y.error, y.error})
                inherited = std::fmax(inherited, std::abs(function(x.value + dx, y.value + dy) - value));
    const double own = ulps == 0 ? 0 : ulps * ulp * (std::abs(value) + inherited) + smallest_normal;
    return {value, inherited + own};
}

Real evaluate(double (*function)(double), Real x, double ulps) {
    return evaluate([function](double value, double) { return function(value); }, x, 0, ulps);
}

} // namespace

Real rounded(double constant) { return {constant, half_ulp * std::abs(constant)}; }

Real operator-(Real x) { return {-x.value, x.error}; }
Real operator-(Real x, Real y) { return x + -y; }
Real operator+(Real x, Real y) {
    return evaluate([](double a, double b) { return a + b; }, x, y, 0.5);
}
Real operator*(Real x, Real y) {
    return evaluate([](double a, double b) { return a * b; }, x, y, 0.5);
}
// 2.5 ulp for a reciprocal, and a product.
Real operator/(Real x, Real y) {
    return evaluate([](double a, double b) { return a / b; }, x, y, 3);
}

Real min(Real x, Real y) { return -max(-x, -y); }
Real max(Real x, Real y) {
    return evaluate([](double a, double b) { return a > b || std::isnan(a) ? a : b; }, x, y, 0);
}
Real pow(Real x, Real y) {
    return evaluate([](double a, double b) { return std::pow(a, b); }, x, y, 16);
}

Real sqrt(Real x) { return evaluate(std::sqrt, x, 3); }
// GPUs take 2 to the power of x log2(e), which rounds the argument twice more.
Real exp(Real x) { return evaluate(std::exp, {x.value, x.error + ulp * std::abs(x.value)}, 3); }
Real log(Real x) { return evaluate(std::log, x, 3); }
Real tanh(Real x) { return evaluate(std::tanh, x, 5); }
Real erf(Real x) { return evaluate(std::erf, x, 16); }
Real sin(Real x) { return evaluate(std::sin, x, 4); }
Real cos(Real x) { return evaluate(std::cos, x, 4); }
Real within(double ulps, double (*function)(double), Real x) { return evaluate(function, x, ulps); }
Real exactly(double (*function)(double), Real x) { return evaluate(function, x, 0); }

Real winograd_error(std::int64_t channels, double scale) {
    // Of the three transforms together: the largest sum of a row's coefficients, and how often they round.
    constexpr double growth = 176, roundings = 20;
    return {0, (4 * std::sqrt(channels) + roundings) * half_ulp * growth * scale};
}

// A term meets n + 1 roundings at worst. That bound would pass almost anything for a long sum, whose errors grow as
// sqrt(n) (Higham and Mary, 2019).
Real Sum::total() const {
    if (!std::isfinite(sum_.value))
        return sum_.value;
    const auto n = static_cast<double>(count_);
    return {sum_.value, sum_.error + std::min(n + 1, 4 * std::sqrt(n)) * half_ulp * magnitude_ + tensor_core_error()};
}

// What is cut off shrinks every term alike, and so the sum. The rest of a factor's error is as often up as down, and
// adds in squares.
double Sum::tensor_core_error() const {
    if (products_ == Products::plain)
        return 0;
    const double of_a_product = products_ == Products::tf32 ? 0x3p-11 : products_ == Products::split ? 0x3p-22 : 0;
    const double size = std::abs(product_sum_);
    return static_cast<double>(count_) * half_ulp * size +
           of_a_product * std::min(magnitude_, size + 4 * std::sqrt(product_squares_));
}

} // namespace cleat::test
