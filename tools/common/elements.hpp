// Tensor elements on the host.
#pragma once

#include <cleat/tensor_info.hpp>

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace cleat::tools {

/// Element `index` of an array of `type`.
[[nodiscard]] double load_element(DataType type, const std::byte* array, std::size_t index);
/// Converts as `cleat::Copy` does: a float rounds to nearest; an integer truncates and saturates, and NaN gives 0.
void store_element(DataType type, std::byte* array, std::size_t index, double value);

/// An array of `from` as an array of `to`.
[[nodiscard]] std::vector<std::byte> convert(std::span<const std::byte> array, DataType from, DataType to);
[[nodiscard]] std::vector<std::byte> from_floats(std::span<const float> values, DataType type);
[[nodiscard]] std::vector<float> to_floats(std::span<const std::byte> array, DataType type);

} // namespace cleat::tools
