#include "operators/indexing.hpp"

#include "kernels/arguments.hpp"
#include "kernels/index/lookup.hpp"
#include "kernels/index/sort.hpp"
#include "operators/checks.hpp"

#include <algorithm>

namespace cleat::detail {

std::int64_t checked_elements(const Operands& operands, std::int64_t axis) {
    const Dims &src = operands.at(Slot::src).shape,
               &indices = with_rank(operands, Slot::indices, src.size(), "src has").shape;
    check_index_type(operands, Slot::indices);
    axis = checked_axis("axis", axis, src.size());
    for (const std::int64_t other : axes_up_to(src.size(), {axis}))
        if (indices[other] > src[other])
            refuse("indices must be no larger than src, {}, except along axis; got {}", to_string(src),
                   to_string(indices));
    return axis;
}

Dims checked_lists(const Operands& operands, std::int64_t batch_axes) {
    const Dims &src = operands.at(Slot::src).shape, &indices = operands.at(Slot::indices).shape;
    check_index_type(operands, Slot::indices);
    if (indices.empty() || indices.back() < 1 || indices.back() > std::ssize(src))
        refuse("indices must end with an axis of 1 to {} coordinates, got {}", src.size(), to_string(indices));
    check_range("batch_dims", batch_axes, 0, std::min(std::ssize(indices) - 1, std::ssize(src) - indices.back()));
    const auto indexed = src.begin() + batch_axes, trailing = indexed + indices.back();
    if (!std::equal(src.begin(), indexed, indices.begin()))
        refuse("indices must start with the batch axes of src, {}, got {}", to_string(src), to_string(indices));
    if (std::count(indexed, trailing, 0) > 0 && operands.at(Slot::indices).elements() > 0)
        refuse("indices points into an empty axis of src, {}", to_string(src));
    const Dims shape = followed_by(indices, indices.size() - 1, {trailing, src.end()});
    if (shape.size() > max_rank)
        refuse("src and indices pick a tensor of rank {}; the limit is {}", shape.size(), max_rank);
    return shape;
}

Operands scattered(const Operands& operands, const Dims& shape, ScatterReduction reduction) {
    const TensorInfo &src = operands.at(Slot::src), &updates = operands.at(ScatterSlots::updates);
    checked_choice("reduction", reduction);
    check_shape(operands, ScatterSlots::updates, shape);
    if (updates.type != src.type || updates.quantization != src.quantization)
        refuse("updates must have the type and quantization of src, {}, got {}", to_string(src), to_string(updates));
    if (!src.quantization.empty() && (reduction == ScatterReduction::add || reduction == ScatterReduction::mul))
        refuse("reduction must be none, max or min for a quantized src");
    check_sortable(operands.at(Slot::indices), "indices");
    return with_status(moved_from(src, src.shape), operands);
}

} // namespace cleat::detail
