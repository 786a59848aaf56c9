#pragma once

#include "helpers/recipe/builder.hpp"

namespace cleat::detail {

/// Both have the shape of the source, with as many along its axis as were kept. That axis is their innermost.
struct Sorted {
    /// For integers in ascending order, their values: as s64 if they were, and otherwise as s32.
    View keys;
    View positions; ///< s32
};

/// The first `kept` of each line, of which there is at least one. Equals keep their order, and a NaN is the largest.
Sorted launch_sort(Builder& builder, const View& src, std::int64_t axis, std::int64_t kept, bool descending);

/// Refuses a source whose runs would be past the limit on elements.
void check_sortable(const TensorInfo& src, std::string_view label);

} // namespace cleat::detail
