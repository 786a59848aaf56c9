// What the shape functions of the gathers and scatters share.
#pragma once

#include <cleat/index/scatter.hpp>
#include <cleat/operands.hpp>

namespace cleat::detail {

/// `indices` has the rank of `src`, and is no larger along any other axis than `axis`. Returns that, from the front.
std::int64_t checked_elements(const Operands& operands, std::int64_t axis);

/// The last axis of `indices` lists coordinates in `src`, after the batch axes that they share. Returns the shape of
/// what they pick.
Dims checked_lists(const Operands& operands, std::int64_t batch_axes);

/// The outputs of a scatter whose `updates` must have this shape.
Operands scattered(const Operands& operands, const Dims& shape, ScatterReduction reduction);

} // namespace cleat::detail
