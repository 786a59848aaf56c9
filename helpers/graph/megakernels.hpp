// A run of launches as one: where the host takes longer to enqueue a kernel than the device to run it, or where each
// can fetch its weights while the one before ends.
#pragma once

#include "helpers/recipe/recipe.hpp"

namespace cleat::detail {

/// Marks the launches that start a megakernel. Each part gets a counter at the end of the storage `counters`, which
/// must be cleared before them all. Unless it `may_compile`, it has only those megakernels that the context has built.
void form_megakernels(Recipe& recipe, std::size_t counters, bool may_compile);

} // namespace cleat::detail
