// A Sequence first drafts its steps without the programs that are missing, so that it can build all those side by side.
#pragma once

#include "helpers/recipe/recipe.hpp"

namespace cleat::detail {

/// Gives each launch its kernel. False if the driver has refused a program or a size of work-group, so that the steps
/// must choose anew.
[[nodiscard]] bool build_pending_kernels(Recipe& draft);

} // namespace cleat::detail
