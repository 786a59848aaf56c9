// What the name of a variant says about it.
#pragma once

#include "common/opencl.hpp"

#include <string_view>

namespace cleat::tools {

[[nodiscard]] bool uses_tensor_cores(std::string_view variant);
/// Whether the device lacks the variant's instructions, so that it would run their portable twins.
[[nodiscard]] bool is_emulated(std::string_view variant, const cl::Device& device);
/// Whether it is shaped for CPUs and the device is none, or the reverse.
[[nodiscard]] bool is_foreign(std::string_view variant, const cl::Device& device);
/// Whether they differ only in their tiles or in the device that they are shaped for, and so may share a mistake.
[[nodiscard]] bool are_related(std::string_view one, std::string_view other);

} // namespace cleat::tools
