// Joining the recipes of a Sequence's operators into one.
#pragma once

#include <cleat/operator.hpp>

#include "helpers/recipe/recipe.hpp"

#include <functional>
#include <span>
#include <unordered_map>

namespace cleat::detail {

struct Step {
    std::function<Operator()> configure;
    /// All of its work belongs to `prepare`.
    bool constant = false;
    /// Where each lies among the storages of the whole.
    std::unordered_map<Slot, Binding> operands{};
    /// The name of its first output, which tells it from other steps of its kind.
    std::string result{};
};

/// `whole` with the launches and the scratch of all steps, which are configured side by side.
Recipe spliced(Recipe whole, std::span<const Step> steps);

} // namespace cleat::detail
