// PoCL compiles kernels into a cache folder and loads them from there. Without one it offers no device.
#pragma once

#include <optional>
#include <string>

namespace cleat::detail {

/// If PoCL could not use its folder, points it to a private one among the temporary files. Failing that, says why.
std::optional<std::string> provide_pocl_folder();

} // namespace cleat::detail
