#pragma once

#include "support/suite.hpp"

namespace cleat::test {

/// A case with its data, and what the reference makes of it. Its checks throw, so any thread may use them.
class Oracle {
public:
    /// Oracles that differ in `data_set` get different random values, except in constant inputs.
    explicit Oracle(const Case& test_case, std::uint64_t data_set = 0);

    [[nodiscard]] const HostTensors& inputs() const { return inputs_; }
    /// Compares with the reference, and with the case's known answers.
    void check(const HostTensors& outputs) const;

private:
    HostTensors inputs_;
    OutputChecker checker_;
    Expectations answers_;
};

/// The inputs that an `Oracle` would have, for an operator that has no reference.
[[nodiscard]] HostTensors random_inputs(const Operator& op, std::uint64_t data_set = 0);

/// Whether `actual` is some number within the bound, rounded to `type`.
[[nodiscard]] bool accepts(DataType type, Real expected, double actual);

/// Whether two results agree in every bit.
[[nodiscard]] bool identical(const HostTensors& a, const HostTensors& b);

} // namespace cleat::test
