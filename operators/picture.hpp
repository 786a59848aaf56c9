// The checks that the vision operators share.
#pragma once

#include <cleat/border.hpp>

#include "operators/checks.hpp"

namespace cleat::detail {

inline constexpr auto border_names =
    std::to_array<std::string_view>({"reflect101", "constant", "replicate", "undefined"});

template <>
inline constexpr std::span<const std::string_view> choice_names<Border> = border_names;

inline constexpr std::string_view border_help = "what lies outside the picture", border_value_help = "for constant",
                                  picture_limit = "A side has at most 2^24 pixels.";

/// The shape of a u8 `[H,W]` input.
const Dims& picture_shape(const Operands& operands, Slot slot, std::int64_t max_side = max_picture_side);

void check_border(Border border, std::int64_t value = 0);

/// A height and a width, each from 1 to `most`, from an option that may give one value for both.
Dims checked_size(std::string_view option, const Dims& values, std::int64_t most);

} // namespace cleat::detail
