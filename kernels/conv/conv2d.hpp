#pragma once

#include <cleat/math.hpp>

#include "kernels/gemm/matmul_producer.hpp"

namespace cleat::detail {

/// The views have Conv2d's shapes. Integer `weights` have one zero point. A window's padding may be negative.
struct Convolution {
    View src, weights, bias, residual, dst;
    Window window;
    std::int64_t groups;
    OutputStage stage;
    Math math = Math::f32;
    std::shared_ptr<const Producer> producer{}; ///< Optional, before a pointwise one.
    /// If there are several, `weights` has the output channels of each in turn, and `window` is that of the first.
    /// There is then one group of several channels, and neither a residual nor Winograd's math.
    Phases phases{};
};

const Variants<Convolution>& convolution_variants();

/// Makes a bias and a residual of what the epilogue starts by adding.
void take_addends(Convolution& job, bool takes_residual);

/// The kernels work on channels-last images; any other layout goes through the workspace.
void launch_convolution(Builder& builder, Convolution job);

/// `images` where they lie, or else a channels-last copy.
View with_channels_innermost(Builder& builder, const View& images);

} // namespace cleat::detail
