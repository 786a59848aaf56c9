// Formatting, and the errors built from it.
#pragma once

#include <cleat/error.hpp>

#include <fmt/core.h>

namespace cleat::onnx {

/// Out of line, so that only one file compiles fmt's machinery.
std::string format_erased(fmt::string_view pattern, fmt::format_args arguments);

template <class... Args>
std::string text(fmt::format_string<Args...> pattern, Args&&... arguments) {
    return format_erased(pattern, fmt::make_format_args(arguments...));
}

/// While nodes are being claimed, this leaves one to the CPU. In a run, it is that run's error.
template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> pattern, Args&&... arguments) {
    throw Error{ErrorCode::invalid_argument, text(pattern, std::forward<Args>(arguments)...)};
}

} // namespace cleat::onnx
