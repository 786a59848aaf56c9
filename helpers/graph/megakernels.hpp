// A run of launches as one: where the host takes longer to enqueue a kernel than the device to run it, or where each
// can fetch its weights while the one before ends.
#pragma once

#include "helpers/recipe/recipe.hpp"

namespace cleat::detail {

/// Moves small launches that need no other's results to the start of the run, if there are several, and counts them.
/// They leave the storage `counters` alone.
std::size_t hoist_independent_launches(Recipe& recipe, std::size_t counters);

/// Marks the launches that start a megakernel, among all but the first `independent`. Each part gets a counter at the
/// end of the storage `counters`, which must be cleared before them all. Unless it `may_compile`, it has only those
/// megakernels that the context has built.
void form_megakernels(Recipe& recipe, std::size_t independent, std::size_t counters, bool may_compile);

/// Makes one of the first `independent` launches, whose parts run at once.
void form_parallel_megakernel(Recipe& recipe, std::size_t independent, bool may_compile);

} // namespace cleat::detail
