// Whether two variants computed the same thing.
#pragma once

#include "command/tune/harness.hpp"
#include "command/tune/task.hpp"

#include <optional>
#include <string>

namespace cleat::tools {

/// The first element of `actual` that is further from `expected` than the task's types allow, if any.
[[nodiscard]] std::optional<std::string> find_difference(const Task& task, const Results& actual,
                                                         const Results& expected);

} // namespace cleat::tools
