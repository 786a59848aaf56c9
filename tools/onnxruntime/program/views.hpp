// Other views of the same elements, and questions about layouts.
#pragma once

#include "onnxruntime/program/program.hpp"

namespace cleat::onnx {

/// Counts a negative axis from the end. Refuses one that is out of range.
std::size_t axis_index(std::int64_t axis, std::size_t rank);

/// 0, 1, ..., count - 1.
Dims counting(std::size_t count);

/// The number of elements in the axes from `begin` to before `end`.
std::int64_t product(const Dims& shape, std::size_t begin, std::size_t end);

/// Dense, with its axes in the order in which those of `info` lie in memory.
TensorInfo dense_like(const TensorInfo& info, DataType type);

/// Whether each element has the same place in both, counted in elements.
bool same_layout(const TensorInfo& left, const TensorInfo& right);

/// Whether `value` is all of `storage`, and laid out as the dense tensor `layout` is.
bool covers(const Value& value, const TensorInfo& storage, const TensorInfo& layout);

/// The same elements in row-major order under another shape. Nothing if no strides can express that.
std::optional<Value> reshaped(const Value& value, const Dims& shape);

/// Axis `i` of the result is axis `order[i]` of `value`.
Value transposed(const Value& value, const Dims& order);

/// `count` indices of one axis, from `first` on and `step` apart.
Value sliced(Value value, std::size_t axis, std::int64_t first, std::int64_t count, std::int64_t step = 1);

/// NumPy's rule, in both directions: where `shape` has a 1, the value keeps its size.
Value broadcast(Value value, const Dims& shape);

/// With a new axis of one element, which becomes axis `axis`.
Value unsqueezed(Value value, std::size_t axis);

/// Without `axis`, of which it takes the first index.
Value squeezed(Value value, std::size_t axis);

/// Where each element lies in the storage, in row-major order.
Dims places_of(const Value& value);

} // namespace cleat::onnx
