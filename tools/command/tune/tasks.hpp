// From the arguments of `cleat tune` to its tasks.
#pragma once

#include "command/call.hpp"
#include "command/tune/task.hpp"

namespace cleat::tools {

[[nodiscard]] Task make_task(std::string name, const CallArguments& arguments);

/// The tasks of a file of lines, or of one in the benchmark's format, whose names hold any of the `filters`; with no
/// filter, all. Throws an `InputError` that names the file and the place, or if there would be none.
[[nodiscard]] std::vector<Task> read_tasks(const std::filesystem::path& file, const std::vector<std::string>& filters);

} // namespace cleat::tools
