// Questions about descriptors, and other views of the same elements.
#pragma once

#include <cleat/tensor_info.hpp>

#include <optional>

namespace cleat::detail {

constexpr bool is_float(DataType type) {
    return type == DataType::f32 || type == DataType::f16 || type == DataType::bf16;
}
constexpr bool is_byte(DataType type) { return type == DataType::u8 || type == DataType::s8; }

/// Of an integer type.
struct IntegerRange {
    std::int64_t lowest, highest;
};
IntegerRange range_of(DataType type);

/// Conservative: each axis must step over everything that the faster ones reach.
bool may_overlap_itself(const TensorInfo& info);

/// Refuses a descriptor that is malformed or past a limit, or an output whose elements overlap.
void check_descriptor(const TensorInfo& info, std::string_view label, bool is_output);

/// The axes from the largest stride to the smallest.
Dims memory_order(const TensorInfo& info);

/// A dense tensor whose axes lie in memory in `order`, outermost first.
TensorInfo dense(Dims shape, DataType type, const Dims& order);

/// A dense tensor whose axes lie in the order of `model`'s, which has the same rank.
TensorInfo dense_like(const TensorInfo& model, Dims shape, DataType type);

/// Whether each element of one is at the same byte as that element of the other.
bool same_addresses(const TensorInfo& left, const TensorInfo& right);

/// Axis `i` of the result is axis `order[i]` of `info`. Axes left out are fixed at index 0.
TensorInfo select_axes(const TensorInfo& info, const Dims& order);

/// Swaps the last two axes.
TensorInfo transposed(TensorInfo matrix);

/// NumPy's rule. Nothing if the shapes conflict.
std::optional<Dims> broadcast_shapes(const Dims& left, const Dims& right);

/// Repeats elements, by strides of 0, up to a shape that `info` broadcasts to.
TensorInfo broadcast_to(const TensorInfo& info, const Dims& shape);

/// The stride of the listed axes taken as one, outermost first. Nothing if they are not evenly spaced.
std::optional<std::int64_t> merged_stride(const TensorInfo& info, const Dims& axes);

/// The axis of several elements that is contiguous, if any.
std::optional<std::size_t> contiguous_axis(const TensorInfo& info);

/// What is left of a tensor's alignment so many elements further on, or back.
std::size_t alignment_after(const TensorInfo& info, std::int64_t elements);

/// Whether `axis` is contiguous and every line along it starts at a multiple of `lanes` elements in memory.
bool is_vector_aligned(const TensorInfo& info, std::size_t axis, std::int64_t lanes);

} // namespace cleat::detail
