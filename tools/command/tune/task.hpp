#pragma once

#include "common/workloads/workload_call.hpp"

namespace cleat::tools {

/// A valid call to tune.
struct Task : OperatorCall {
    std::string name;
    /// Whether the options allow a product to round its f32 factors.
    bool permits_tf32 = false;
};

} // namespace cleat::tools
