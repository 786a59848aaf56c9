#include <cleat/operands.hpp>

#include "helpers/text.hpp"

#include <algorithm>

namespace cleat {

Operands::Operands(std::initializer_list<Operand> operands) {
    operands_.reserve(operands.size());
    for (const auto& [slot, info] : operands)
        add(slot, info);
}

Operands& Operands::add(Slot slot, TensorInfo info) {
    if (operands_.capacity() == 0)
        operands_.reserve(3); // Most calls have as many.
    if (const auto found = std::ranges::find(operands_, slot, &Operand::slot); found != operands_.end())
        found->info = std::move(info);
    else
        operands_.push_back({slot, std::move(info)});
    return *this;
}

Operands& Operands::add(const Operands& others) {
    for (const auto& [slot, info] : others)
        add(slot, info);
    return *this;
}

const TensorInfo* Operands::find(Slot slot) const noexcept {
    const auto found = std::ranges::find(operands_, slot, &Operand::slot);
    return found == operands_.end() ? nullptr : &found->info;
}

const TensorInfo& Operands::at(Slot slot) const {
    if (const TensorInfo* info = find(slot))
        return *info;
    detail::refuse("slot '{}' has no descriptor", slot.name());
}

} // namespace cleat
