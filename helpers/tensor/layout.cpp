#include "helpers/tensor/layout.hpp"

#include "helpers/text.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <ranges>
#include <tuple>

namespace cleat::detail {
namespace {

void check_quantization(const TensorInfo& info, std::string_view label) {
    const auto& [scales, zero_points, axis] = info.quantization;
    if (scales.empty() && !zero_points.empty())
        refuse("{} has a zero point but no scale", label);
    if (scales.empty())
        return;
    if (is_float(info.type) || info.type == DataType::s64)
        refuse("{} has a scale, but its type {} cannot be quantized", label, to_string(info.type));
    for (const float scale : scales)
        if (!std::isnormal(scale) || scale < 0)
            refuse("{} needs a scale that is positive, finite and normal, got {}", label, scale);
    for (const auto [lowest, highest] = range_of(info.type); const std::int32_t zero : zero_points)
        if (zero < lowest || zero > highest)
            refuse("{} needs a zero point from {} to {}, got {}", label, lowest, highest, zero);

    if (!info.quantization.is_per_axis())
        return;
    if (axis < 0 || axis >= static_cast<std::int64_t>(info.rank()))
        refuse("{} is quantized along axis {}, which must be from 0 to less than its rank, {}", label, axis,
               info.rank());
    for (const std::size_t count : {scales.size(), zero_points.size()})
        if (count > 1 && static_cast<std::int64_t>(count) != info.shape[axis])
            refuse("{} needs one scale and zero point, or {} for its axis {}, got {}", label, info.shape[axis], axis,
                   count);
}

} // namespace

bool may_overlap_itself(const TensorInfo& info) {
    // Whether each axis steps past all that the later ones reach.
    const auto is_nested = [&](const auto& order) {
        std::int64_t reach = 0;
        for (const std::int64_t axis : order | std::views::reverse) {
            if (info.shape[axis] > 1 && info.strides[axis] <= reach)
                return false;
            reach += (info.shape[axis] - 1) * info.strides[axis];
        }
        return true;
    };
    return !is_nested(std::views::iota(0, static_cast<int>(info.rank()))) && !is_nested(memory_order(info));
}

IntegerRange range_of(DataType type) {
    if (type == DataType::u8)
        return {0, 255};
    const std::int64_t highest = std::numeric_limits<std::int64_t>::max() >> (64 - 8 * size_of(type));
    return {-highest - 1, highest};
}

void check_descriptor(const TensorInfo& info, std::string_view label, bool is_output) {
    const auto any_negative = [](const Dims& dims) { return std::ranges::any_of(dims, [](auto n) { return n < 0; }); };
    const std::size_t element = size_of(info.type);

    if (info.rank() > max_rank)
        refuse("{} has rank {}; the limit is {}", label, info.rank(), max_rank);
    if (any_negative(info.shape))
        refuse("{} has a negative size in its shape {}", label, to_string(info.shape));
    if (info.strides.size() != info.rank() || any_negative(info.strides))
        refuse("{} needs {} strides that are not negative, got {}", label, info.rank(), to_string(info.strides));
    if (!std::has_single_bit(info.alignment) || info.alignment < element)
        refuse("{} needs an alignment that is a power of two and at least {}, got {}", label, element, info.alignment);

    const bool too_long = std::ranges::any_of(info.shape, [](auto size) { return size > max_elements; });
    if (too_long || info.elements() > max_elements || info.bytes() / element > std::size_t{max_elements})
        refuse("{} is too large: {} is past the limit of {} elements", label, to_string(info), max_elements);

    check_quantization(info, label);
    if (is_output && info.constant)
        refuse("{} is an output, so it cannot be constant", label);
    if (is_output && info.elements() > 0 && may_overlap_itself(info))
        refuse("{} is an output, so its strides must not overlap, got {}", label, to_string(info));
}

Dims memory_order(const TensorInfo& info) {
    Dims order(info.rank());
    std::iota(order.begin(), order.end(), 0);
    // An axis of size 1 shares its stride with the next one out, so on a tie it is the inner of the two.
    const auto key = [&](std::int64_t axis) { return std::tuple{info.strides[axis], info.shape[axis] > 1, -axis}; };
    if (std::ranges::adjacent_find(info.strides, std::less_equal{}) != info.strides.end())
        std::ranges::sort(order, std::greater{}, key);
    return order;
}

TensorInfo dense(Dims shape, DataType type, const Dims& order) {
    TensorInfo info{std::move(shape), type};
    if (std::ranges::is_sorted(order))
        return info;
    const TensorInfo stored{select_axes(info, order).shape, type};
    for (std::size_t i = 0; i < order.size(); ++i)
        info.strides[order[i]] = stored.strides[i];
    return info;
}

TensorInfo dense_like(const TensorInfo& model, Dims shape, DataType type) {
    for (std::size_t axis = 0; axis < model.rank(); ++axis)
        if (model.strides[axis] == 0) // A repeated axis has no place in the order.
            return {std::move(shape), type};
    return dense(std::move(shape), type, memory_order(model));
}

bool same_addresses(const TensorInfo& left, const TensorInfo& right) {
    if (left.shape != right.shape || size_of(left.type) != size_of(right.type))
        return false;
    for (std::size_t axis = 0; axis < left.rank(); ++axis)
        if (left.shape[axis] > 1 && left.strides[axis] != right.strides[axis])
            return left.elements() == 0;
    return true;
}

TensorInfo select_axes(const TensorInfo& info, const Dims& order) {
    TensorInfo result = info;
    result.shape.resize(order.size());
    result.strides.resize(order.size());
    for (std::size_t i = 0; i < order.size(); ++i) {
        result.shape[i] = info.shape[order[i]];
        result.strides[i] = info.strides[order[i]];
    }
    return result;
}

TensorInfo transposed(TensorInfo matrix) {
    std::swap(matrix.shape[matrix.rank() - 2], matrix.shape.back());
    std::swap(matrix.strides[matrix.rank() - 2], matrix.strides.back());
    return matrix;
}

std::optional<Dims> broadcast_shapes(const Dims& left, const Dims& right) {
    if (left.size() < right.size())
        return broadcast_shapes(right, left);
    Dims shape = left;
    for (std::size_t i = 0; i < right.size(); ++i) {
        std::int64_t& size = shape[left.size() - right.size() + i];
        if (size == 1)
            size = right[i];
        else if (right[i] != 1 && right[i] != size)
            return std::nullopt;
    }
    return shape;
}

TensorInfo broadcast_to(const TensorInfo& info, const Dims& shape) {
    TensorInfo result = info;
    result.shape = shape;
    result.strides.assign(shape.size(), 0);
    const std::size_t added = shape.size() - info.rank();
    for (std::size_t axis = 0; axis < info.rank(); ++axis)
        if (info.shape[axis] == shape[added + axis])
            result.strides[added + axis] = info.strides[axis];
    return result;
}

std::optional<std::int64_t> merged_stride(const TensorInfo& info, const Dims& axes) {
    std::int64_t stride = 1;
    std::int64_t size = 1;
    for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
        if (info.shape[*axis] <= 1)
            continue;
        if (size == 1)
            stride = info.strides[*axis];
        else if (info.strides[*axis] != stride * size)
            return std::nullopt;
        size *= info.shape[*axis];
    }
    return stride;
}

std::optional<std::size_t> contiguous_axis(const TensorInfo& info) {
    for (std::size_t axis = info.rank(); axis-- > 0;)
        if (info.shape[axis] > 1 && info.strides[axis] == 1)
            return axis;
    return std::nullopt;
}

std::size_t alignment_after(const TensorInfo& info, std::int64_t elements) {
    return std::size_t{1} << std::countr_zero(info.alignment | static_cast<std::size_t>(elements) * size_of(info.type));
}

bool is_vector_aligned(const TensorInfo& info, std::size_t axis, std::int64_t lanes) {
    if (info.strides[axis] != 1 || info.alignment < std::min<std::size_t>(lanes * size_of(info.type), 16))
        return false;
    for (std::size_t other = 0; other < info.rank(); ++other)
        if (other != axis && info.shape[other] > 1 && info.strides[other] % lanes != 0)
            return false;
    return true;
}

} // namespace cleat::detail
