#pragma once

#include <cleat/tensor_info.hpp>

namespace cleat::test {

/// The grey levels, row by row, of a view of an endless scene with texture in all directions and at all scales.
/// `view` is how far the scene has moved right and down, and optionally how many times it is then shrunk.
[[nodiscard]] std::vector<double> waves(const Dims& shape, const std::vector<double>& view, std::uint64_t data_set);

} // namespace cleat::test
