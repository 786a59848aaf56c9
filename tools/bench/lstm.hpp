#pragma once

#include "problem.hpp"

namespace cleat::bench {

/// A forward LSTM with a bias, from a zero state.
[[nodiscard]] Problem lstm_problem(const Workload& workload);

} // namespace cleat::bench
