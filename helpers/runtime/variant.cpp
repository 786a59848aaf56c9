#include "helpers/runtime/variant.hpp"

#include "helpers/text.hpp"

#include <algorithm>

namespace cleat::detail {

void build_best(Builder& builder, std::vector<Candidate> candidates) {
    if (const auto forced = std::ranges::find(candidates, builder.forced_variant(), &Candidate::name);
        forced != candidates.end()) {
        if (forced->verdict && forced->verdict->kind == Objection::Kind::impossible)
            fail(ErrorCode::unsupported, "variant '{}' declines: {}", forced->name, forced->verdict->reason);
        builder.note(text("{}: forced", forced->name));
        return forced->build();
    }

    std::optional<Error> first_refusal;
    const auto try_building = [&](const Candidate& candidate) {
        const std::optional<Error> refusal = builder.attempt([&] {
            builder.note(text("{}: chosen", candidate.name));
            candidate.build();
        });
        if (refusal)
            builder.note(text("{}: {}: {}", candidate.name,
                              refusal->code() == ErrorCode::build_failed ? "refused by the driver" : "past a limit",
                              refusal->what()));
        if (!first_refusal)
            first_refusal = refusal;
        return !refusal;
    };

    for (Candidate& candidate : candidates) {
        if (candidate.name.starts_with("cpu") != builder.cpu_shaped())
            candidate.verdict = candidate.verdict ? candidate.verdict : would_be_slow("shaped for another device");
        else if (candidate.verdict)
            builder.note(text("{}: declined: {}", candidate.name, candidate.verdict->reason));
        else if (try_building(candidate))
            return;
    }
    for (const Candidate& candidate : candidates)
        if (candidate.verdict && candidate.verdict->kind == Objection::Kind::slow && try_building(candidate))
            return;
    throw first_refusal.value_or(Error{ErrorCode::unsupported, "every variant declines"});
}

} // namespace cleat::detail
