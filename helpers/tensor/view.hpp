#pragma once

#include <cleat/operands.hpp>

#include <limits>
#include <optional>

namespace cleat::detail {

inline constexpr std::size_t no_storage = std::numeric_limits<std::size_t>::max();

/// A tensor at configure time: a descriptor at some place in a storage. By default, an absent operand.
struct View {
    std::size_t storage = no_storage;
    std::uint64_t offset = 0;
    TensorInfo info{};

    explicit operator bool() const { return storage != no_storage; }
    bool operator==(const View&) const = default;

    /// The same memory under another descriptor.
    [[nodiscard]] View as(const TensorInfo& other) const { return {storage, offset, other}; }
    /// The same memory under another shape and strides, starting `first` elements in.
    [[nodiscard]] View restrided(Dims shape, Dims strides, std::int64_t first = 0) const;
    /// `count` indices of one axis, from `first` on and `step` apart. Like `at`, it leaves an absent view absent.
    [[nodiscard]] View slice(std::size_t axis, std::int64_t first, std::int64_t count, std::int64_t step = 1) const;
    /// One index of an axis, which it drops.
    [[nodiscard]] View at(std::size_t axis, std::int64_t index) const;
};

/// Whatever their descriptors promise besides.
bool same_elements(const View& left, const View& right);

/// A call's views by slot, in the order they were added.
struct Arguments : std::vector<std::pair<Slot, View>> {
    using vector::vector;

    /// Absent if the slot is.
    [[nodiscard]] const View& operator[](Slot slot) const;
    /// Adds the slot, or replaces its view.
    void set(Slot slot, View view);
    [[nodiscard]] Operands descriptors() const;
};

/// `to` holds the elements of `from`, which has the same shape and does not overlap itself, in another place or layout.
/// This gives the view of `to` that has the elements which `view` has of `from`, if strides can express it.
std::optional<View> remap(const View& view, const View& from, const View& to);

/// The same elements in row-major order under another shape, if strides can express that.
std::optional<View> reshaped(const View& view, const Dims& shape);

} // namespace cleat::detail
