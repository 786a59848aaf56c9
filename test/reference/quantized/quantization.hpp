// Between the integers that host tensors hold and the real values that they stand for.
#pragma once

#include "support/suite.hpp"

namespace cleat::test {

[[nodiscard]] bool is_float(DataType type);

/// The scale and zero point of one element.
struct Affine {
    float scale = 1;
    std::int32_t zero_point = 0;

    Affine(const TensorInfo& info, const Dims& index);
    /// For a tensor that is not quantized per axis.
    explicit Affine(const TensorInfo& info) : Affine{info, {}} {}

    /// Exactly what a correctly rounded f32 division gives, before it saturates. NaN gives the zero point.
    [[nodiscard]] double quantize(float real) const;
};

/// An input less its zero points, which is exact.
[[nodiscard]] HostTensor centered(const Problem& problem, Slot input);
/// An input's real values, each an f32 product. One that is not quantized keeps its values, with no error.
[[nodiscard]] Array<Real> dequantized(const Problem& problem, Slot input);

/// Admits the rounding of any value within each bound. It leaves a float output as it is, and takes an integer one with
/// no quantization to have scale 1.
[[nodiscard]] Expected quantized(const Problem& problem, Slot output, Expected real);

} // namespace cleat::test
