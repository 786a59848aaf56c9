#pragma once

#include "helpers/recipe/builder.hpp"

namespace cleat::detail {

struct Scan {
    View src, dst; ///< Of one shape, with elements. Both have floats, or both integers.
    std::int64_t axis;
    bool exclusive = false, reverse = false;
};

void launch_scan(Builder& builder, const Scan& job);

} // namespace cleat::detail
