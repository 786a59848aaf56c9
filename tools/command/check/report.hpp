// The wording of what `cleat check` finds.
#pragma once

#include "command/check/peaks.hpp"
#include "command/check/verdict.hpp"

namespace cleat::tools {

/// Its platform, driver, extensions and limits.
[[nodiscard]] std::string describe_device(const Runtime& runtime);
[[nodiscard]] std::string describe_peaks(const Peaks& peaks);
/// Indented lines: the variants, the verdict and any time. Peaks of zero are unknown.
[[nodiscard]] std::string describe_verdict(const Verdict& verdict, const Peaks& peaks);

} // namespace cleat::tools
