#pragma once

#include "reference/array.hpp"

namespace cleat::test {

/// For each `[image, output channel]`, a zero whose error is what Winograd's transforms add to a convolution of one
/// group. `weights` have their input channels on `input_axis`, which is 0 or 1.
[[nodiscard]] Array<Real> winograd_errors(const HostTensor& src, const HostTensor& weights, std::size_t input_axis);

} // namespace cleat::test
