#pragma once

#include "helpers/memory/plan.hpp"

#include <span>

namespace cleat::detail {

/// A Persistent slot as it was lent to `prepare`.
struct LentRegion {
    Region region;
    Tensor tensor;
};

/// Throws unless each region that `pass` uses has a tensor that is present, of this context, large enough, aligned,
/// accessible as needed, and clear of whatever is written. `tensors` has an entry for every region of the plan.
/// `prepared`, unless null, takes the place of the Persistent regions.
void check_tensors(const Plan& plan, const Pass& pass, std::span<const Tensor> tensors,
                   const std::vector<LentRegion>* prepared);

} // namespace cleat::detail
