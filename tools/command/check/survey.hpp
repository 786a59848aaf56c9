// The course of `cleat check`: each call as the built-in rule runs it, and then a way round those that are wrong.
#pragma once

#include "command/check/verdict.hpp"

#include <filesystem>
#include <functional>

namespace cleat::tools {

/// Hears the report piece by piece. A call's name comes before it runs, in case the driver does not survive it.
using ReportWriter = std::function<void(const std::string& text)>;

/// Whether no call is bad. It touches `tuning_file` only to add exclusions.
[[nodiscard]] bool survey_device(const Runtime& runtime, std::span<const CheckedCall> calls,
                                 const std::filesystem::path& tuning_file, const ReportWriter& write);

} // namespace cleat::tools
