// A convolution of an image with few channels on Hopper's tensor cores, which reads the image as it lies.
#pragma once

#include "kernels/gemm/matmul.hpp"

namespace cleat::detail {

MaybeRejection check_stem(const Device& device, const MatMul& job);
void build_stem(Builder& builder, const MatMul& given);

} // namespace cleat::detail
