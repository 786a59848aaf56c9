#pragma once

#include "helpers/recipe/builder.hpp"

namespace cleat::detail {

/// The `count` integers from `least` on, wrapping round past the largest s64.
struct ValidRange {
    std::int64_t least;
    std::uint64_t count;
};

/// A negative one counts from the end.
constexpr ValidRange indices_into(std::int64_t size) { return {-size, 2 * static_cast<std::uint64_t>(size)}; }

/// Has the operator's `status`, if it was given one, tell of the first element of `integers` that is not good.
void launch_status(Builder& builder, const View& integers, ValidRange good);

} // namespace cleat::detail
