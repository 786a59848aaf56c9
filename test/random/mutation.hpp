// Cases near a valid one, which may or may not be valid themselves.
#pragma once

#include "random/random.hpp"
#include "support/case.hpp"

namespace cleat::test {

/// With one random change to a shape, type, layout, quantization or option.
[[nodiscard]] Case mutated(Case test_case, Random& random);

/// With each size, stride and integer in the options in turn at the values where 32 or 64 bits overflow.
[[nodiscard]] std::vector<Case> extremes_of(const Case& test_case);

} // namespace cleat::test
