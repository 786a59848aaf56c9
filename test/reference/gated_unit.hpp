#pragma once

#include "support/suite.hpp"

#include <cleat/nn/gru.hpp>

namespace cleat::test {

/// A GRU with three gates, or a plain RNN with one.
[[nodiscard]] Expectations gated_unit(const Problem& problem, const GruOptions& options, std::int64_t gates);

/// A case with every optional tensor.
[[nodiscard]] std::string gated_unit_case(std::int64_t gates, std::int64_t directions, const Dims& src,
                                          std::int64_t cells, const char* type = "f32");

} // namespace cleat::test
