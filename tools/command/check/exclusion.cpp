#include "command/check/exclusion.hpp"

#include <algorithm>

namespace cleat::tools {
namespace {

/// Enough to work through every tile of a product, and then the other target's.
constexpr std::size_t most_attempts = 24;

/// The variants that may be at fault. An operator of several parts takes several.
VariantNames suspects_of(const Runtime& runtime, const Verdict& verdict) {
    if (verdict.kind == Verdict::Kind::disputed)
        return {};
    // The driver refused it, and an operator with one kernel for each target has no fallback of its own.
    if (verdict.choices.empty())
        return {kind_of(runtime.device) == "CPU" ? "cpu" : "gpu"};
    VariantNames suspects;
    for (const Choice& choice : verdict.choices)
        if (choice.is_taken())
            suspects.insert(choice.variant->name);
    return suspects;
}

std::optional<Verdict> first_bad(const Runtime& runtime, const Context& context, std::span<const CheckedCall> calls) {
    for (const CheckedCall& call : calls)
        if (Verdict verdict = examine(runtime, context, call); verdict.is_bad())
            return verdict;
    return std::nullopt;
}

} // namespace

// Breadth first, so that a variant is not blamed for another that ran beside it.
std::optional<VariantNames> find_exclusions(const Runtime& runtime, const Tuning& tuning,
                                            std::span<const CheckedCall> calls,
                                            const std::function<void(const VariantNames&)>& on_attempt) {
    std::vector<VariantNames> queue(1);
    for (std::size_t next = 0; next < std::min(queue.size(), most_attempts); ++next) {
        const VariantNames excluded = queue[next];
        on_attempt(excluded);
        Tuning trial = tuning;
        for (const std::string_view variant : excluded)
            trial.exclude(runtime.context, calls.front().declaration->name, variant);
        const std::optional<Verdict> bad = first_bad(runtime, runtime.context.with_tuning(trial), calls);
        if (!bad)
            return excluded;
        for (const std::string_view suspect : suspects_of(runtime, *bad)) {
            VariantNames more = excluded;
            more.insert(suspect);
            if (std::ranges::count(queue, more) == 0)
                queue.push_back(more);
        }
    }
    return std::nullopt;
}

} // namespace cleat::tools
