// The call that a row of a workloads file stands for. A tuning applies to exact calls, so the benchmark and the tuner
// both take theirs from here.
#pragma once

#include "common/workloads/workloads.hpp"

#include <cleat/declaration.hpp>

#include <any>

namespace cleat::tools {

/// What one operator is configured from.
struct OperatorCall {
    const Declaration* declaration;
    Operands operands;
    std::any options;

    [[nodiscard]] Operator configure(const Context& context) const {
        return declaration->configure(context, operands, options);
    }
};

/// Networks and vision rows are not: they need more than their fields to be made.
[[nodiscard]] bool is_one_call(const Workload& workload);
/// With the `dst` that the operator infers. Throws if the row is no valid call.
[[nodiscard]] OperatorCall call_of(const Workload& workload);

} // namespace cleat::tools
