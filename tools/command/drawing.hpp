// `cleat run --draw`: an operator's results over its input picture.
#pragma once

#include "command/call.hpp"

#include <functional>

namespace cleat::tools {

/// The bytes of one of a call's operands, once it has run.
using ReadOperand = std::function<std::vector<std::byte>(Slot)>;

/// Throws an `InputError` unless the call has something to draw, and its drawing can be written.
void check_drawing(const Call& call);
[[nodiscard]] Picture draw(const Call& call, const ReadOperand& read);

} // namespace cleat::tools
