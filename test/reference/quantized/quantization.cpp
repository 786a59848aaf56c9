#include "reference/quantized/quantization.hpp"

#include <algorithm>

namespace cleat::test {
namespace {

/// Every integer that rounds a value within the bound. The comparison saturates them.
Real rounding_of(Real real, const Affine& affine) {
    constexpr double beyond_any_type = 0x1p40;
    const Real steps = real / affine.scale;
    if (std::isnan(steps.value))
        return affine.zero_point;
    const auto round = [&](double x) { return std::nearbyint(std::clamp(x, -beyond_any_type, beyond_any_type)); };
    const double low = round(steps.value - steps.error), high = round(steps.value + steps.error);
    return {(low + high) / 2 + affine.zero_point, (high - low) / 2};
}

} // namespace

bool is_float(DataType type) { return type == DataType::f32 || type == DataType::f16 || type == DataType::bf16; }

Affine::Affine(const TensorInfo& info, const Dims& index) {
    const Quantization& quantization = info.quantization;
    const auto rank = static_cast<std::int64_t>(info.rank());
    const std::size_t along = quantization.is_per_axis() ? index.at((quantization.axis + rank) % rank) : 0;
    scale = quantization.scale(along);
    zero_point = quantization.zero_point(along);
}

double Affine::quantize(float real) const {
    return std::isnan(real) ? zero_point : static_cast<double>(std::nearbyint(real / scale)) + zero_point;
}

HostTensor centered(const Problem& problem, Slot input) {
    const TensorInfo& info = problem.operands.at(input);
    HostTensor tensor = problem[input];
    auto value = tensor.values.begin();
    if (!info.quantization.empty())
        for_each_index(tensor.shape, [&](const Dims& index) { *value++ -= Affine{info, index}.zero_point; });
    return tensor;
}

Array<Real> dequantized(const Problem& problem, Slot input) {
    const TensorInfo& info = problem.operands.at(input);
    const HostTensor steps = centered(problem, input);
    if (info.quantization.empty())
        return {steps.type, steps.shape, {steps.values.begin(), steps.values.end()}};
    return tabulate(steps.type, steps.shape, [&](const Dims& index) {
        return Real{steps[index]} * Affine{info, index}.scale;
    });
}

Expected quantized(const Problem& problem, Slot output, Expected real) {
    if (is_float(real.type))
        return real;
    const TensorInfo& info = problem.operands.at(output);
    return tabulate(real.type, real.shape, [&](const Dims& index) { return rounding_of(real[index], {info, index}); });
}

} // namespace cleat::test
