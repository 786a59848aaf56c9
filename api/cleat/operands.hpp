#pragma once

#include <cleat/slot.hpp>
#include <cleat/tensor_info.hpp>

#include <initializer_list>
#include <vector>

namespace [[gnu::visibility("default")]] cleat {

struct Operand {
    Slot slot;
    TensorInfo info;
};

/// Descriptors by slot, in the order they were added: what a tensor pack is to `run`, this is to `configure`.
class Operands {
public:
    Operands() = default;
    Operands(std::initializer_list<Operand> operands);

    /// Adds the slot, or replaces its descriptor.
    Operands& add(Slot slot, TensorInfo info);
    Operands& add(const Operands& others);

    /// Null if the slot is absent.
    [[nodiscard]] const TensorInfo* find(Slot slot) const noexcept;
    /// Throws if the slot is absent.
    [[nodiscard]] const TensorInfo& at(Slot slot) const;

    [[nodiscard]] auto begin() const noexcept { return operands_.begin(); }
    [[nodiscard]] auto end() const noexcept { return operands_.end(); }
    [[nodiscard]] std::size_t size() const noexcept { return operands_.size(); }

private:
    std::vector<Operand> operands_;
};

} // namespace cleat
