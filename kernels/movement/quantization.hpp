// Quantized values: converting them, and the output stage of a product.
#pragma once

#include <cleat/activation.hpp>

#include "cl_kernels/args/common.h"
#include "helpers/recipe/builder.hpp"

namespace cleat::detail {

/// What the device would store for a real value in a tensor with one scale.
std::int64_t quantize(const TensorInfo& info, float real);

/// Copies real values. Either side may be quantized per axis.
void launch_requantize(Builder& builder, const View& src, const View& dst);

/// Weights whose zero points differ become s16 with a zero point of 0; others stay where they are. Either way the
/// result has lost its scales, which the output stage has taken.
View with_one_zero_point(Builder& builder, const View& weights);

/// What happens to the finished sums of a product.
struct OutputStage {
    Activation activation{};
    /// For integers.
    OutputStageArgs requantization{};
    /// Optional, `[channels]`: a multiplier and a shift in each s64.
    View multipliers{};

    /// For the product of `a` and `b`, whose scales may go by output channel and then repeat up to `channels`.
    static OutputStage of(Builder& builder, const TensorInfo& a, const TensorInfo& b, const TensorInfo& dst,
                          std::int64_t channels, const Activation& activation, Rounding rounding);

    [[nodiscard]] OutputStageArgs args() const;
    /// The defines that cl_kernels/gemm/output_stage.h and the kernels around it need. `bias` may be absent.
    [[nodiscard]] ProgramSource define_in(ProgramSource program, const View& a, const View& b, const View& bias,
                                          const View& dst) const;
};

} // namespace cleat::detail
