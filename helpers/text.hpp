// Formatting, and the errors built from it.
#pragma once

#include <cleat/error.hpp>

// A namespace of our own keeps this copy of fmt apart from the host's when both are linked statically.
#define FMT_BEGIN_NAMESPACE                                                                                            \
    namespace fmt {                                                                                                    \
    inline namespace cleat_private {
#define FMT_END_NAMESPACE                                                                                              \
    }                                                                                                                  \
    }
#include <fmt/core.h>

#include <span>
#include <string>
#include <string_view>

namespace cleat::detail {

/// Out of line, so that only one file compiles fmt's machinery.
std::string format_erased(fmt::string_view pattern, fmt::format_args arguments);

template <class... Args>
std::string text(fmt::format_string<Args...> pattern, Args&&... arguments) {
    return format_erased(pattern, fmt::make_format_args(arguments...));
}

template <class... Args>
[[noreturn]] void fail(ErrorCode code, fmt::format_string<Args...> pattern, Args&&... arguments) {
    throw Error{code, format_erased(pattern, fmt::make_format_args(arguments...))};
}

/// Refuses a descriptor, option or name.
template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> pattern, Args&&... arguments) {
    throw Error{ErrorCode::invalid_argument, format_erased(pattern, fmt::make_format_args(arguments...))};
}

/// Runs `work`, and puts `subject: ` before the message of any Error that it throws.
template <class Work>
decltype(auto) with_error_prefix(std::string_view subject, const Work& work) {
    try {
        return work();
    } catch (const Error& error) {
        throw Error{subject, error};
    }
}

std::string join(std::span<const std::string_view> words, std::string_view separator);

/// The index of `name` among `known`. Otherwise refuses it as an unknown `what`, suggesting the nearest.
std::size_t index_of_name(std::string_view name, std::span<const std::string_view> known, std::string_view what);

} // namespace cleat::detail
