// The calls that `cleat check` makes.
#pragma once

#include "command/check/verdict.hpp"

namespace cleat::tools {

/// Those whose lines hold any of the `filters`; with no filter, all. Throws an `InputError` for one that none holds.
[[nodiscard]] std::vector<CheckedCall> calls_to_check(const std::vector<std::string>& filters);

} // namespace cleat::tools
