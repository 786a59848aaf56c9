// A call as a tuning file spells it, and as `Operator::calls` lists it. docs/tuning.md has the syntax.
#pragma once

#include "command/tune/task.hpp"

namespace cleat::tools {

/// As opposed to a line with the flags of `cleat explain`.
[[nodiscard]] bool is_recorded_call(std::string_view line);

/// Scales and zero points, which the line leaves out, are made up.
[[nodiscard]] Task task_of_recorded_call(const std::string& line);

} // namespace cleat::tools
