#pragma once

#include "kernels/conv/conv2d.hpp"

namespace cleat::detail {

MaybeRejection check_depthwise(const Device& device, const Convolution& job);
MaybeRejection check_sliding_depthwise(const Device& device, const Convolution& job);

/// The images are channels-last.
void build_depthwise(Builder& builder, const Convolution& job);
void build_sliding_depthwise(Builder& builder, const Convolution& job);

/// For a job with one output channel to each group, and an epilogue with no operands.
std::shared_ptr<const Producer> depthwise_producer(Convolution job);

} // namespace cleat::detail
