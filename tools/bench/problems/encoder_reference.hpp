#pragma once

#include "host_tensor.hpp"

namespace cleat::bench {

inline constexpr std::int64_t encoder_layers = 6;
inline constexpr std::int64_t encoder_heads = 12;

/// The last hidden state, `[token][feature]`, of sequence `n` of the inputs that makers.hpp lists, by plain loops in
/// double precision.
[[nodiscard]] std::vector<std::vector<double>> reference_encoding(const Tensors& inputs, std::int64_t n);

} // namespace cleat::bench
