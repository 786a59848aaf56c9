// What a declaration tells of a call before any kernel is chosen.
#pragma once

#include <cleat/declaration.hpp>

#include "helpers/recipe/recipe.hpp"

namespace cleat::detail {

/// Throws what `validate` returns.
void check_call(const Declaration& declaration, const Operands& operands, const std::any& options);

bool is_output(const Declaration& declaration, Slot slot);

/// The recipe for valid operands, without its storages and launches.
Recipe outline(const Declaration& declaration, const Context& context, const Operands& operands);

} // namespace cleat::detail
