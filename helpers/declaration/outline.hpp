// What a declaration tells of a call before any kernel is chosen.
#pragma once

#include <cleat/declaration.hpp>

#include "helpers/recipe/recipe.hpp"

namespace cleat::detail {

bool is_output(const Declaration& declaration, Slot slot);

/// The recipe for valid operands, without its storages and launches.
Recipe outline(const Declaration& declaration, const Context& context, const Operands& operands);

} // namespace cleat::detail
