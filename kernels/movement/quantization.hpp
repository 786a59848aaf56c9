// Quantized values: converting them, and the output stage of a product.
#pragma once

#include <cleat/activation.hpp>

#include "cl_kernels/args/output_stage.h"
#include "kernels/expression.hpp"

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
    /// For floats.
    Fused epilogue{};
    /// For integers.
    OutputStageArgs requantization{};
    /// Optional, `[channels]`: a multiplier and a shift in each s64.
    View multipliers{};
    /// As in Fusion. With them, the parts of a product that is split along K are added up in the same launch.
    View counters{};
    /// So that it shares the program of a ReLU, at the price of two instructions for each result.
    bool clamps_identity = true;

    /// The activation, and then whatever has been fused to the operator's `dst`.
    static OutputStage of(const Builder& builder, const Activation& activation);
    /// For the product of `a` and `b`, whose scales may go by output channel and then repeat up to `channels`.
    static OutputStage of(Builder& builder, const TensorInfo& a, const TensorInfo& b, const TensorInfo& dst,
                          std::int64_t channels, const Activation& activation, Rounding rounding);

    /// More than a clamp.
    [[nodiscard]] bool is_heavy(DataType dst) const;

    /// Its tensors. `bias` may be absent, and vectors run along `axis` of `dst`.
    struct Product {
        const View &a, &b, &bias, &dst;
        std::size_t axis;
    };
    /// Adds what cl_kernels/gemm/output_stage.h and the kernels around it need to a program and its call.
    [[nodiscard]] OutputStageArgs bind(ProgramSource& program, KernelCall& call, const KernelConfig& config,
                                       const Product& product) const;
};

} // namespace cleat::detail
