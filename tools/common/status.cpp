#include "common/status.hpp"

#include <algorithm>

namespace cleat::tools {

TensorInfo status_info() { return {{2}, DataType::s64}; }

const SlotInfo* find_status(const Declaration& kind, Operands operands, const std::any& options) {
    const auto status = std::ranges::find_if(kind.outputs, [](const SlotInfo& one) { return !one.fault.empty(); });
    const bool applies =
        status != kind.outputs.end() && kind.validate(operands.add(status->slot, status_info()), options);
    return applies ? &*status : nullptr;
}

std::optional<std::string> fault_in(const SlotInfo& status, const StatusWords& words) {
    const auto [position, value] = words;
    if (position < 0)
        return std::nullopt;
    return std::string{status.fault} + ": element " + std::to_string(position) + " is " + std::to_string(value);
}

} // namespace cleat::tools
