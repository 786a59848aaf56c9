#pragma once

#include <string>
#include <string_view>

namespace cleat::fuzz {

/// The text of a call after a few edits that keep its syntax, and so get past the checks that all operators share.
[[nodiscard]] std::string mutate_call(std::string_view call, unsigned seed);

} // namespace cleat::fuzz
