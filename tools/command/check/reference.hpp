// What the main operators must give, worked out on the host in double precision.
#pragma once

#include "command/tune/harness.hpp"
#include "command/tune/task.hpp"

#include <functional>

namespace cleat::tools {

struct Reference {
    /// The element of `dst` at an index: the real value, or for s32 the sum itself. Fastest in row-major order.
    std::function<double(const Dims&)> value;
    /// For each element. Zero where memory is what limits the speed.
    std::int64_t multiply_adds = 0;
};

[[nodiscard]] bool has_reference(const Task& task);

/// For the inputs that `harness` holds. It knows the slots and options that calls.cpp uses, and no more.
[[nodiscard]] Reference make_reference(const Task& task, const TuningHarness& harness);

} // namespace cleat::tools
