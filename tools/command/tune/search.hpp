// The search among the variants of one call.
#pragma once

#include "command/tune/task.hpp"
#include "common/device.hpp"

#include <functional>
#include <optional>

namespace cleat::tools {

struct SearchOutcome {
    /// With its variant forced. Nothing if the built-in rule should stay.
    std::optional<Operator> winner{};
    /// The variants that were dropped for their results.
    std::vector<std::string_view> wrong{};
    /// For people.
    std::string conclusion{};
};

/// Hears what became of each variant, as soon as that is known.
using Progress = std::function<void(std::string_view variant, std::string_view news)>;

/// Checks and times every variant that can run in reasonable time. The fastest right one wins if it clearly beats the
/// built-in rule, or if the rule's own result is wrong.
[[nodiscard]] SearchOutcome search_variants(const Runtime& runtime, const Task& task, std::span<const Variant> variants,
                                            const Progress& progress);

} // namespace cleat::tools
