#include "helpers/tensor/view.hpp"

#include "helpers/tensor/layout.hpp"

#include <algorithm>

namespace cleat::detail {

namespace {

/// The axes of two tensors, in the memory order of the first. Those that are evenly spaced in both count as one.
class SharedAxes {
public:
    SharedAxes(const TensorInfo& from, const TensorInfo& to) {
        for (const std::int64_t axis : memory_order(from)) {
            const Axis next{from.shape[axis], from.strides[axis], to.strides[axis], 0};
            if (next.size == 1)
                continue;
            Axis* const outer = count_ > 0 ? &axes_[count_ - 1] : nullptr;
            if (outer != nullptr && outer->from == next.size * next.from && outer->to == next.size * next.to)
                *outer = {outer->size * next.size, next.from, next.to, 0};
            else
                axes_.at(count_++) = next;
        }
    }

    /// A distance in the first tensor as one in the second. It is taken `times` over.
    std::optional<std::int64_t> translate(std::int64_t distance, std::int64_t times) {
        std::int64_t translated = 0;
        for (Axis& axis : std::span{axes_}.first(count_)) {
            const std::int64_t steps = distance / axis.from;
            distance %= axis.from;
            if (steps >= axis.size || (axis.reached += steps * times) >= axis.size)
                return std::nullopt;
            translated += steps * axis.to;
        }
        return distance == 0 ? std::optional{translated} : std::nullopt;
    }

private:
    struct Axis {
        std::int64_t size, from, to;
        std::int64_t reached; ///< The highest index that a view reaches.
    };
    /// Each at least doubles the number of elements.
    std::array<Axis, std::numeric_limits<std::int64_t>::digits> axes_;
    std::size_t count_ = 0;
};

} // namespace

View View::restrided(Dims shape, Dims strides, std::int64_t first) const {
    const std::uint64_t step = static_cast<std::uint64_t>(first) * size_of(info.type);
    View view{storage, offset + step, info};
    view.info.shape = std::move(shape);
    view.info.strides = std::move(strides);
    view.info.alignment = alignment_after(info, first);
    return view;
}

View View::slice(std::size_t axis, std::int64_t first, std::int64_t count, std::int64_t step) const {
    if (!*this)
        return *this;
    View view = restrided(info.shape, info.strides, first * info.strides[axis]);
    view.info.shape[axis] = count;
    view.info.strides[axis] *= step;
    return view;
}

View View::at(std::size_t axis, std::int64_t index) const {
    View view = slice(axis, index, 1);
    if (view)
        for (Dims* dims : {&view.info.shape, &view.info.strides})
            dims->erase(dims->begin() + static_cast<std::ptrdiff_t>(axis));
    return view;
}

bool same_elements(const View& left, const View& right) {
    return left.storage == right.storage && left.offset == right.offset && left.info.type == right.info.type &&
           same_addresses(left.info, right.info);
}

const View& Arguments::operator[](Slot slot) const {
    static const View absent;
    const auto found = std::ranges::find(*this, slot, &value_type::first);
    return found == end() ? absent : found->second;
}

void Arguments::set(Slot slot, View view) {
    if (const auto found = std::ranges::find(*this, slot, &value_type::first); found != end())
        found->second = std::move(view);
    else
        emplace_back(slot, std::move(view));
}

Operands Arguments::descriptors() const {
    Operands operands;
    for (const auto& [slot, view] : *this)
        operands.add(slot, view.info);
    return operands;
}

std::optional<View> remap(const View& view, const View& from, const View& to) {
    const std::size_t element = size_of(from.info.type);
    if (view.info.elements() == 0 || from.info.elements() == 0 || size_of(view.info.type) != element ||
        view.offset < from.offset || may_overlap_itself(from.info))
        return std::nullopt;

    SharedAxes axes{from.info, to.info};
    const auto first = axes.translate(static_cast<std::int64_t>((view.offset - from.offset) / element), 1);
    if (!first)
        return std::nullopt;
    Dims strides(view.info.rank());
    for (std::size_t axis = strides.size(); axis-- > 0;) {
        // An axis of one element gets the stride that it would have in a dense tensor.
        std::optional<std::int64_t> stride =
            axis + 1 < strides.size() ? std::min(strides[axis + 1] * view.info.shape[axis + 1], max_elements) : 1;
        if (view.info.shape[axis] > 1)
            stride = axes.translate(view.info.strides[axis], view.info.shape[axis] - 1);
        if (!stride)
            return std::nullopt;
        strides[axis] = *stride;
    }
    return to.restrided(view.info.shape, std::move(strides), *first);
}

std::optional<View> reshaped(const View& view, const Dims& shape) {
    if (view.info.elements() == 0)
        return view.restrided(shape, Dims(shape.size(), 0));
    return remap({0, 0, {shape, view.info.type}}, {0, 0, {view.info.shape, view.info.type}}, view);
}

} // namespace cleat::detail
