// The flags that describe a call of an operator.
#pragma once

#include "command/call.hpp"

namespace CLI {
class App;
}

namespace cleat::tools {

void add_call_arguments(CLI::App& command, CallArguments& call, Purpose purpose);

/// A call to tune from one line, which may start with `cleat explain`. A word in double quotes may hold spaces, and
/// one that starts with `#` ends the line.
[[nodiscard]] CallArguments parse_call(const std::string& line);

} // namespace cleat::tools
