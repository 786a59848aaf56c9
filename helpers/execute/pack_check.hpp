#pragma once

#include "helpers/memory/plan.hpp"

#include <span>

namespace cleat::detail {

/// Throws unless each region that `pass` uses has a tensor that is present, of this context, large enough, aligned,
/// accessible as needed, and clear of whatever is written. `tensors` has an entry for every region of the plan.
void check_tensors(const Plan& plan, const Pass& pass, std::span<const Tensor> tensors);

} // namespace cleat::detail
