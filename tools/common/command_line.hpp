#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace CLI {
class App;
}

namespace cleat::tools {

/// Parses the arguments into `app`'s variables. False if they asked for the help or the version, which it has printed.
/// Bad usage is an `InputError`, which suggests the nearest subcommand or flag.
[[nodiscard]] bool parse_command_line(CLI::App& app, int argc, const char* const* argv);

/// What to tell someone who typed `word`: "did you mean 'x'?" if a choice is near, else all the choices.
[[nodiscard]] std::string suggest(std::string_view word, const std::vector<std::string>& choices);

} // namespace cleat::tools
