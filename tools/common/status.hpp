// The output in which an operator reports bad data, for a program that waits for its results.
#pragma once

#include <cleat/declaration.hpp>

#include <array>
#include <optional>

namespace cleat::tools {

/// The position of the first bad element, or -1, and its value.
using StatusWords = std::array<std::int64_t, 2>;

[[nodiscard]] TensorInfo status_info();

/// The declaration of the status that this call may be given. Null if it can meet no bad data.
[[nodiscard]] const SlotInfo* find_status(const Declaration& kind, Operands operands, const std::any& options);

/// Such as "index out of range: element 0 is 3". Nothing if all was well.
[[nodiscard]] std::optional<std::string> fault_in(const SlotInfo& status, const StatusWords& words);

} // namespace cleat::tools
