// The search for a way round an operator's wrong variants.
#pragma once

#include "command/check/verdict.hpp"

#include <cleat/tuning.hpp>

#include <functional>
#include <optional>
#include <set>

namespace cleat::tools {

using VariantNames = std::set<std::string_view>;

/// The fewest variants to exclude, beside what `tuning` has, for none of `calls` to be bad; nothing if it finds no such
/// set. They are calls of one operator. All are run again, since an exclusion also moves those that were right.
/// `on_attempt` hears of each set before it is tried.
[[nodiscard]] std::optional<VariantNames> find_exclusions(const Runtime& runtime, const Tuning& tuning,
                                                          std::span<const CheckedCall> calls,
                                                          const std::function<void(const VariantNames&)>& on_attempt);

} // namespace cleat::tools
