#include "problems/makers.hpp"

#include <cleat/blockwise.hpp>
#include <cleat/nn/gemm.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace cleat::bench {
namespace {

/// They give a root mean square to about 2%.
constexpr int error_samples = 4000;

/// The largest relative error of one product. In tf32 `a` is cut off at 11 bits and `b` is rounded there. A split
/// product does the same to the low parts, and leaves out the product of those.
double product_error(Math math) {
    constexpr double cut = 0x1p-10, rounded = 0x1p-11;
    switch (math) {
    case Math::tf32: return cut + rounded + cut * rounded;
    case Math::split: return cut * cut + rounded * rounded + cut * rounded;
    default: return 0;
    }
}

/// A sum of products, and the error that tensor cores may make in it.
class TensorDotProduct {
public:
    void add(double product) {
        dot_.add(product);
        partial_sums_ += std::abs(dot_.sum());
        squares_ += product * product;
    }

    [[nodiscard]] Expected expected(Math math) const {
        // They round toward zero, once for eight terms or more, so those errors do not cancel.
        const double drift = 2 * unit_roundoff(DataType::f32) * partial_sums_ / 8;
        // The products' errors have random signs. Hoeffding's bound gives more than this a chance of 3e-8.
        const double scatter = product_error(math) * std::min(6 * std::sqrt(squares_), dot_.magnitude());
        return {dot_.sum(), dot_.expected().tolerance + drift + scatter};
    }

private:
    DotProduct dot_;
    double partial_sums_ = 0;
    double squares_ = 0;
};

} // namespace

Problem gemm_problem(const Workload& workload) {
    const nlohmann::json& fields = workload.fields;
    const DataType type = parse_data_type(workload.type);
    const bool integers = type == DataType::s8;
    Problem problem = single(workload, {integers ? 128.0 : 1.0});
    const std::int64_t m = fields.at("m"), n = fields.at("n"), k = fields.at("k"), batch = fields.value("batch", 1);
    const Math math = integers ? Math::f32 : std::any_cast<GemmOptions>(problem.call->options).math;
    problem.math = math;
    problem.flops = 2.0 * static_cast<double>(batch * m * n * k);
    const std::int64_t per_vector = 16 / static_cast<std::int64_t>(size_of(type));
    problem.unaligned = n % per_vector != 0 || k % per_vector != 0;

    const HostTensor &a = problem.inputs.at("a"), &b = problem.inputs.at("b");
    const double a_zero_point = fields.value("a_zero_point", 0), b_zero_point = fields.value("b_zero_point", 0);
    const auto sum_into = [&](auto dot, const Dims& at) {
        const std::int64_t row = (at[0] * m + at[1]) * k, column = at[0] * k * n + at[2];
        for (std::int64_t i = 0; i < k; ++i)
            dot.add((a.element(row + i) - a_zero_point) * (b.element(column + i * n) - b_zero_point));
        return dot;
    };
    const auto reference = [&](const Dims& at) {
        if (integers)
            return Expected{sum_into(DotProduct{}, at).sum()};
        if (type == DataType::f32 && math == Math::f32)
            return sum_into(DotProduct{}, at).expected();
        return sum_into(TensorDotProduct{}, at).expected(math);
    };
    problem.samples = take_samples(problem.output.shape, reference, error_samples);
    if (fields.contains("activation") && fields.at("activation") != "gelu")
        throw std::runtime_error{"the benchmark has no activation but gelu"};
    for (auto& [index, sum] :
         std::span{problem.samples}.first(fields.contains("activation") ? problem.samples.size() : 0))
        sum = {sum.value * std::erfc(-sum.value / std::numbers::sqrt2) / 2,
               1.13 * sum.tolerance + 0x1p-21 * std::abs(sum.value)};
    return problem;
}

Problem gemm_blockwise_problem(const Workload& workload) {
    const OperatorCall call = call_of(workload);
    const TensorInfo& codes = call.operands.at(Slot::b);
    const HostTensor a = HostTensor::random(call.operands.at(Slot::a), 0),
                     bytes = HostTensor::random({codes.shape, DataType::s8}, 1, 128);
    const HostTensor b{codes, {bytes.bytes().begin(), bytes.bytes().end()}},
        scales = HostTensor::random(call.operands.at(BlockwiseSlots::scales), 2, 0.125);
    Problem problem = on_inputs(*call.declaration, {{"a", a}, {"b", b}, {"scales", scales}}, call.options);
    const std::int64_t k = workload.fields.at("k"), block = workload.fields.at("block");
    problem.flops = 2.0 * static_cast<double>(problem.output.elements() * k);
    problem.peer_type = DataType::bf16; // PyTorch's kernel takes no other.
    problem.samples = take_samples(problem.output.shape, [&](const Dims& at) {
        TensorDotProduct dot;
        double squares = 0;
        for (std::int64_t i = 0, place = at[1] * k; i < k; ++i, ++place) {
            const int code = static_cast<int>(b.element(place / 2)) >> place % 2 * 4 & 15;
            const double product = a.element(at[0] * k + i) * (code - 8) * scales.element(place / block);
            dot.add(product);
            squares += product * product;
        }
        // Each weight may be rounded, with errors of random signs.
        const Expected sum = dot.expected(Math::f32);
        return Expected{sum.value, sum.tolerance + 6 * unit_roundoff(a.info().type) * std::sqrt(squares)};
    });
    return problem;
}

} // namespace cleat::bench
