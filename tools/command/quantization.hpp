// The value of `--quant`: `SCALE[,ZERO]`, or `SCALES[,ZEROS]@AXIS` with lists such as `0.5:0.25` or `scales.npy`.
#pragma once

#include <cleat/tensor_info.hpp>

#include <string>
#include <string_view>

namespace cleat::tools {

/// Throws `InputError` for bad syntax. Whether the values suit a tensor is for the operator to say.
[[nodiscard]] Quantization parse_quantization(std::string_view text);
/// The inverse of `parse_quantization`.
[[nodiscard]] std::string format_quantization(const Quantization& quantization);

} // namespace cleat::tools
