#pragma once

#include <cleat/error.hpp>

#include <functional>
#include <initializer_list>
#include <string>

namespace cleat::test {

/// Whether `text` has `word` in it, and not as part of a longer one.
[[nodiscard]] bool mentions(std::string_view text, std::string_view word);

/// Checks that `action` throws an `Error` with this code whose message mentions all the `words`, having enqueued
/// nothing.
void check_refused(ErrorCode code, std::initializer_list<std::string_view> words, const std::function<void()>& action);

} // namespace cleat::test
