// Other ways to lay the same tensor out in memory.
#pragma once

#include <cleat/tensor_info.hpp>

namespace cleat::test {

/// Stores the axes in `order`, outermost first, with `gap` unused elements after each row, plane and so on.
[[nodiscard]] TensorInfo stored_as(TensorInfo info, const Dims& order, std::int64_t gap = 0);
/// The same order of axes, as a slice of something larger.
[[nodiscard]] TensorInfo gapped(const TensorInfo& info, std::int64_t gap);
/// The last two axes swapped in memory.
[[nodiscard]] TensorInfo transposed(const TensorInfo& info);
/// The first axis innermost.
[[nodiscard]] TensorInfo reversed(const TensorInfo& info);
/// Every other element of something larger, so that no stride is 1.
[[nodiscard]] TensorInfo spread(TensorInfo info);
/// Aligned to one element.
[[nodiscard]] TensorInfo unaligned(const TensorInfo& info);

} // namespace cleat::test
