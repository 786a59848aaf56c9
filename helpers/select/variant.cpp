#include "helpers/select/variant.hpp"

#include "helpers/compile/context_state.hpp"
#include "helpers/select/tuning.hpp"
#include "helpers/text.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace cleat::detail {
namespace {

struct Candidate {
    std::size_t family, member;
    const Variant* variant;
    Estimate estimate;

    [[nodiscard]] bool has(Rejection::Kind kind) const {
        return estimate.rejection && estimate.rejection->kind == kind;
    }
    /// From the automatic choice.
    [[nodiscard]] bool is_excluded() const { return estimate.rejection && !has(Rejection::Kind::slow); }
};

std::vector<Candidate> without_excluded(std::vector<Candidate> candidates) {
    std::erase_if(candidates, [](const Candidate& one) { return one.is_excluded(); });
    return candidates;
}

class Selection {
public:
    Selection(Builder& builder, const BoundVariants& variants)
        : builder_{builder}, variants_{variants}, built_{ContextState::of(builder.context()).built_variants} {}

    void run() && {
        const std::size_t families = variants_.families.size();
        for (std::size_t family = 0; family < families; ++family)
            if (std::ranges::count(variants_.families[family], builder_.forced_variant()) > 0)
                return force(family);
        for (std::size_t family = 0; family < families; ++family)
            if (suits_device(family) && try_family(family))
                return;
        if (try_any(fallbacks_))
            return;
        for (std::size_t family = 0; family < families; ++family)
            if (!suits_device(family) && try_any(without_excluded(fastest_first(family))))
                return;
        // Members may share their programs, as those of gemm and of a pointwise conv2d do.
        for (const Candidate& candidate : never_built_)
            if (try_building(candidate) == Attempt::built)
                return;
        throw first_refusal_.value_or(
            Error{ErrorCode::unsupported,
                  met_exclusion_ ? "every variant declines, or the tuning excludes it" : "every variant declines"});
    }

private:
    using enum Choice::Outcome;
    enum class Attempt { built, declined, refused_by_driver };

    [[nodiscard]] bool suits_device(std::size_t family) const {
        return variants_.families[family].front()->target == builder_.target();
    }

    [[nodiscard]] BuiltVariants::Member identity(const Candidate& candidate) const {
        return &variants_.families[candidate.family][candidate.member];
    }

    [[nodiscard]] bool may_compile() const { return ContextState::compiles(builder_.context()); }

    [[nodiscard]] std::vector<Candidate> fastest_first(std::size_t family) {
        const std::vector<Estimate> estimates = variants_.evaluate(family);
        std::vector<Candidate> candidates;
        candidates.reserve(estimates.size());
        for (std::size_t member = 0; member < estimates.size(); ++member)
            candidates.push_back({family, member, variants_.families[family][member], estimates[member]});
        for (Candidate& candidate : candidates)
            if (!candidate.is_excluded() && TunedChoice::excludes(builder_.context(), candidate.variant->name)) {
                candidate.estimate.rejection = only_if_forced(TunedChoice::exclusion_reason);
                met_exclusion_ = true;
            }
        std::ranges::sort(candidates, {}, [](const Candidate& one) {
            return std::tuple{one.estimate.microseconds, one.member};
        });
        return candidates;
    }

    void build(const Candidate& candidate, Choice::Outcome how) {
        builder_.record({candidate.variant, how});
        variants_.build(candidate.family, candidate.member);
        built_.add(identity(candidate));
    }

    void force(std::size_t family) {
        std::vector<Candidate> forms = fastest_first(family);
        std::erase_if(forms, [&](const Candidate& one) { return one.variant != builder_.forced_variant(); });
        const Candidate& best = forms.front();
        if (best.has(Rejection::Kind::impossible))
            decline(*best.variant, best.estimate.rejection->reason);
        const auto succeeds = [&](const Candidate& form) { return !builder_.attempt([&] { build(form, forced); }); };
        if (may_compile() || std::ranges::none_of(forms, succeeds))
            build(best, forced);
    }

    Attempt try_building(const Candidate& candidate) {
        const std::optional<Error> refusal = builder_.attempt([&] { build(candidate, chosen); });
        if (!refusal)
            return Attempt::built;
        const bool by_driver = refusal->code() == ErrorCode::build_failed;
        builder_.record({candidate.variant, by_driver ? refused : declined, refusal->what()});
        if (!first_refusal_)
            first_refusal_ = refusal;
        return by_driver ? Attempt::refused_by_driver : Attempt::declined;
    }

    /// A member that the context has never built is unlikely to be compiled, and finding out costs a configure.
    Attempt try_if_known(const Candidate& candidate) {
        if (may_compile() || built_.contains(identity(candidate)))
            return try_building(candidate);
        if (never_built_.empty())
            builder_.record({candidate.variant, not_compiled, "not compiled in the form that suits it"});
        never_built_.push_back(candidate);
        return Attempt::declined;
    }

    bool try_any(const std::vector<Candidate>& candidates) {
        return std::ranges::any_of(candidates,
                                   [&](const Candidate& one) { return try_if_known(one) == Attempt::built; });
    }

    /// A driver that refuses one member will likely refuse the rest, so those wait until other families have failed.
    /// But the cards that have `mma` differ in their local memory, so there a smaller tile may do.
    bool try_family(std::size_t family) {
        Attempt attempt = Attempt::declined;
        const Variant* recorded = nullptr; // One rejection stands for all of its forms.
        for (const Candidate& candidate : fastest_first(family)) {
            const MaybeRejection& rejection = candidate.estimate.rejection;
            if (rejection && std::exchange(recorded, candidate.variant) != candidate.variant)
                builder_.record({candidate.variant, declined, std::string{rejection->reason}});
            if (candidate.is_excluded())
                continue;
            if (rejection || (attempt == Attempt::refused_by_driver && candidate.variant->needs != Capability::mma))
                fallbacks_.push_back(candidate);
            else if (attempt = try_if_known(candidate); attempt == Attempt::built)
                return true;
        }
        return false;
    }

    Builder& builder_;
    const BoundVariants& variants_;
    BuiltVariants& built_;
    std::vector<Candidate> fallbacks_, never_built_;
    std::optional<Error> first_refusal_;
    bool met_exclusion_ = false;
};

} // namespace

void decline(const Variant& variant, std::string_view reason) {
    throw Error{text("variant '{}' declines", variant.name), {ErrorCode::unsupported, std::string{reason}}};
}

void build_best(Builder& builder, const BoundVariants& variants) {
    builder.fit_groups([&] { Selection{builder, variants}.run(); });
}

} // namespace cleat::detail
