#pragma once

#include <cleat/opencl.hpp>
#include <cleat/slot.hpp>

#include <array>
#include <cstdint>
#include <initializer_list>
#include <unordered_map>
#include <utility>

namespace [[gnu::visibility("default")]] cleat {

/// Where a tensor's first element is. The buffer is borrowed, not retained.
struct Tensor {
    cl_mem buffer = nullptr;
    std::uint64_t offset = 0; ///< In bytes.

    bool operator==(const Tensor&) const = default;
};

/// All the memory of one run. A runtime can implement this over its own tables.
class ITensorPack {
public:
    virtual ~ITensorPack() = default;

    /// The tensor for a slot, or one with a null buffer if the slot is absent.
    [[nodiscard]] virtual Tensor find(Slot slot) const = 0;
};

/// The stock pack. It allocates nothing for its first `inline_capacity` slots.
class TensorPack final : public ITensorPack {
public:
    using Entry = std::pair<Slot, Tensor>;
    static constexpr std::size_t inline_capacity = 16;

    TensorPack() = default;
    TensorPack(std::initializer_list<Entry> entries);

    /// Adds the slot, or replaces its tensor.
    TensorPack& add(Slot slot, Tensor tensor);
    [[nodiscard]] Tensor find(Slot slot) const override;

private:
    std::array<Entry, inline_capacity> entries_{};
    std::size_t count_ = 0;
    std::unordered_map<Slot, Tensor> overflow_;
};

} // namespace cleat
