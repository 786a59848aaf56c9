#pragma once

#include <cstdint>

namespace [[gnu::visibility("default")]] cleat {

/// The most pixels along a side of a picture.
inline constexpr std::int64_t max_picture_side = std::int64_t{1} << 24;

/// What lies outside a picture. A view's border is its own edge, never its parent's pixels.
enum class Border {
    reflect101, ///< Index -1 reads index 1, and so on, back and forth.
    constant,   ///< `border_value`, or 0 where the operator has no such option.
    replicate,  ///< The nearest pixel.
    undefined,  ///< The caller does not care. Results that depend on it may change between releases.
};

} // namespace cleat
