// Whether two variants computed the same thing.
#pragma once

#include "command/tune/harness.hpp"
#include "command/tune/task.hpp"

#include <optional>
#include <string>

namespace cleat::tools {

/// How far an element of one output may be from what is expected.
class Tolerance {
public:
    /// `typical` is the root mean square of the expected elements.
    Tolerance(const Task& task, const TensorInfo& output, double typical);
    [[nodiscard]] bool allows(double actual, double expected) const;

private:
    double relative_, absolute_;
};

/// The first element of `actual` that is further from `expected` than the task's types allow, if any.
[[nodiscard]] std::optional<std::string> find_difference(const Task& task, const Results& actual,
                                                         const Results& expected);

} // namespace cleat::tools
