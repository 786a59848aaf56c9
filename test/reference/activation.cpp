#include "reference/activation.hpp"

#include <limits>
#include <numbers>
#include <stdexcept>

namespace cleat::test {
namespace {

Real clip(Real x, Real low, Real high) { return min(max(x, low), high); }
Real sigmoid(Real x) { return 1 / (1 + exp(-x)); }
Real softplus(Real x) { return max(x, 0) + log(1 + exp(min(x, -x))); }
Real elu(Real x, Real alpha, Real exponent) { return max(x, 0) + alpha * (exp(min(exponent, 0)) - 1); }
double sign(double x) { return x > 0 ? 1 : x < 0 ? -1 : 0; }

} // namespace

Real activate(const Activation& activation, Real x) {
    constexpr float largest = std::numeric_limits<float>::max();
    const auto alpha = [&](float fallback) -> double { return activation.alpha.value_or(fallback); };
    const auto beta = [&](float fallback) -> double { return activation.beta.value_or(fallback); };

    using enum UnaryKind;
    switch (activation.kind) {
    case identity: return x;
    case relu: return max(x, 0);
    case relu6: return test::clip(x, 0, 6);
    case clip: return test::clip(x, alpha(-largest), beta(largest));
    case leaky_relu: return max(x, 0) + alpha(0.01F) * min(x, 0);
    case thresholded_relu: return x.value > alpha(1) ? x : 0;
    case elu: return test::elu(x, alpha(1), x);
    case selu: return beta(1.05070102F) * test::elu(x, alpha(1.67326319F), x);
    case celu: return test::elu(x, alpha(1), x / alpha(1));
    case sigmoid: return test::sigmoid(x);
    case hard_sigmoid: return test::clip(alpha(0.2F) * x + beta(0.5F), 0, 1);
    case hard_swish: return x * test::clip(x / 6 + 0.5, 0, 1);
    case silu: return x * test::sigmoid(x);
    case gelu: return x * (1 + test::erf(x / rounded(std::numbers::sqrt2))) * 0.5;
    case gelu_tanh: {
        const Real scale = rounded(std::sqrt(2 / std::numbers::pi));
        return x * (1 + test::tanh(scale * (x + rounded(0.044715) * x * x * x))) * 0.5;
    }
    case mish: return x * test::tanh(test::softplus(x));
    case tanh: return test::tanh(x);
    case scaled_tanh: return alpha(1) * test::tanh(beta(1) * x);
    case softplus: return test::softplus(x);
    case softsign: return x / (1 + exactly(std::fabs, x));
    case linear: return alpha(1) * x + beta(0);
    case abs: return exactly(std::fabs, x);
    case neg: return -x;
    case sign: return exactly(test::sign, x);
    case square: return x * x;
    case sqrt: return test::sqrt(x);
    case rsqrt: return 1 / test::sqrt(x);
    case reciprocal: return 1 / x;
    case exp: return test::exp(x);
    case log: return test::log(x);
    case erf: return test::erf(x);
    case sin: return test::sin(x);
    case cos: return test::cos(x);
    case floor: return exactly(std::floor, x);
    case ceil: return exactly(std::ceil, x);
    case round: return exactly(std::nearbyint, x);
    case tan: return within(5, std::tan, x);
    case asin: return within(4, std::asin, x);
    case acos: return within(4, std::acos, x);
    case atan: return within(5, std::atan, x);
    case sinh: return within(4, std::sinh, x);
    case cosh: return within(4, std::cosh, x);
    case asinh: return within(4, std::asinh, x);
    case acosh: return within(4, std::acosh, x);
    case atanh: return within(5, std::atanh, x);
    }
    throw std::logic_error{"this activation has no reference"};
}

} // namespace cleat::test
