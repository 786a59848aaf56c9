// What the operators that multiply share: their types, and the shapes of matrices.
#pragma once

#include <cleat/activation.hpp>
#include <cleat/math.hpp>
#include <cleat/operands.hpp>

#include "helpers/declaration/option_text.hpp"
#include "helpers/recipe/builder.hpp"

#include <array>

namespace cleat::detail {

inline constexpr auto math_names = std::to_array<std::string_view>({"f32", "tf32", "split", "winograd"});

template <>
inline constexpr std::span<const std::string_view> choice_names<Math> = math_names;

inline constexpr std::string_view math_help =
    "what f32 may use: tensor cores, with 11 bits of each factor (tf32) or about all (split); or for 3x3 kernels "
    "Winograd's transform";

inline constexpr std::string_view convolution_types =
    "f32, f16 or bf16, in any mix if the type of dst is given. Or src and weights are u8 or s8 in any mix, with an s32 "
    "bias; dst is then s32 for the sums, or u8, s8 or s16 to requantize them.";

/// Checks the types of an integer product of `a` and `b`, whose output channels lie along `channel_axis`. Returns the
/// type and quantization of `dst`: its own if it is among the operands, else s32.
TensorInfo quantized_product(const Operands& operands, Slot a, Slot b, std::int64_t channel_axis,
                             const Activation& activation, Rounding rounding);

/// The same for a convolution of `src` by `weights`, in floats or in integers; shaped, and laid out like `src`.
Operands convolution_output(const Operands& operands, Dims shape, std::int64_t channel_axis,
                            const Activation& activation, Rounding rounding);

/// The shape of the product of `a` and `b`.
Dims product_shape(const Operands& operands, bool trans_a, bool trans_b);

/// A factor with the batch axes of `dst`.
View as_factor(const View& matrices, bool transpose, const View& dst);

} // namespace cleat::detail
