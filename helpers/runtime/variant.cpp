#include "helpers/runtime/variant.hpp"

#include "helpers/text.hpp"

#include <algorithm>

namespace cleat::detail {

void build_best(Builder& builder, std::span<const Candidate> candidates,
                const std::function<std::vector<Verdict>(std::size_t family)>& judge,
                const std::function<void(const Candidate&)>& build) {
    std::vector<std::vector<Verdict>> verdicts(candidates.back().family + 1);
    const auto verdict_on = [&](const Candidate& candidate) {
        if (verdicts[candidate.family].empty())
            verdicts[candidate.family] = judge(candidate.family);
        return verdicts[candidate.family][candidate.member];
    };

    if (const auto forced = std::ranges::find(candidates, builder.forced_variant(), &Candidate::name);
        forced != candidates.end()) {
        if (const Verdict verdict = verdict_on(*forced); verdict && verdict->kind == Objection::Kind::impossible)
            fail(ErrorCode::unsupported, "variant '{}' declines: {}", forced->name, verdict->reason);
        builder.note(text("{}: forced", forced->name));
        return build(*forced);
    }

    std::optional<Error> first_refusal;
    const auto try_building = [&](const Candidate& candidate) {
        const std::optional<Error> refusal = builder.attempt([&] {
            builder.note(text("{}: chosen", candidate.name));
            build(candidate);
        });
        if (refusal)
            builder.note(text("{}: {}: {}", candidate.name,
                              refusal->code() == ErrorCode::build_failed ? "refused by the driver" : "past a limit",
                              refusal->what()));
        if (!first_refusal)
            first_refusal = refusal;
        return !refusal;
    };

    const auto suits_device = [&](const Candidate& candidate) {
        return candidate.name.starts_with("cpu") == builder.cpu_shaped();
    };
    for (const Candidate& candidate : candidates) {
        if (!suits_device(candidate))
            continue;
        if (const Verdict verdict = verdict_on(candidate))
            builder.note(text("{}: declined: {}", candidate.name, verdict->reason));
        else if (try_building(candidate))
            return;
    }
    for (const Candidate& candidate : candidates) {
        const Verdict verdict = verdict_on(candidate);
        const bool is_only_slow = verdict ? verdict->kind == Objection::Kind::slow : !suits_device(candidate);
        if (is_only_slow && try_building(candidate))
            return;
    }
    throw first_refusal.value_or(Error{ErrorCode::unsupported, "every variant declines"});
}

} // namespace cleat::detail
