#include "helpers/runtime/variant.hpp"

#include "helpers/runtime/context_state.hpp"
#include "helpers/text.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace cleat::detail {
namespace {

struct Candidate {
    std::size_t family, member;
    std::string_view name;
    Rating rating;

    [[nodiscard]] bool has(Objection::Kind kind) const { return rating.verdict && rating.verdict->kind == kind; }
    /// From the automatic choice.
    [[nodiscard]] bool is_barred() const { return rating.verdict && !has(Objection::Kind::slow); }
};

std::vector<Candidate> without_barred(std::vector<Candidate> candidates) {
    std::erase_if(candidates, [](const Candidate& one) { return one.is_barred(); });
    return candidates;
}

class Selection {
public:
    Selection(Builder& builder, const Contest& contest)
        : builder_{builder}, contest_{contest}, repertoire_{ContextState::of(builder.context()).repertoire} {}

    void run() && {
        const std::size_t families = contest_.families.size();
        for (std::size_t family = 0; family < families; ++family)
            if (std::ranges::count(contest_.families[family], builder_.forced_variant()) > 0)
                return force(family);
        for (std::size_t family = 0; family < families; ++family)
            if (suits_device(family) && try_family(family))
                return;
        if (try_any(reserves_))
            return;
        for (std::size_t family = 0; family < families; ++family)
            if (!suits_device(family) && try_any(without_barred(cheapest_first(family))))
                return;
        // Members may share their programs, as those of gemm and of a pointwise conv2d do.
        for (const Candidate& candidate : unknown_)
            if (try_building(candidate) == Outcome::built)
                return;
        throw first_refusal_.value_or(Error{ErrorCode::unsupported, "every variant declines"});
    }

private:
    enum class Outcome { built, declined, refused_by_driver };

    [[nodiscard]] bool suits_device(std::size_t family) const {
        return contest_.families[family].front().starts_with("cpu") == builder_.cpu_shaped();
    }

    [[nodiscard]] Repertoire::Member identity(const Candidate& candidate) const {
        return &contest_.families[candidate.family][candidate.member];
    }

    [[nodiscard]] bool may_compile() const { return ContextState::compiles(builder_.context()); }

    [[nodiscard]] std::vector<Candidate> cheapest_first(std::size_t family) const {
        const std::vector<Rating> ratings = contest_.judge(family);
        std::vector<Candidate> candidates;
        candidates.reserve(ratings.size());
        for (std::size_t member = 0; member < ratings.size(); ++member)
            candidates.push_back({family, member, contest_.families[family][member], ratings[member]});
        std::ranges::sort(candidates, {}, [](const Candidate& one) { return std::tuple{one.rating.cost, one.member}; });
        return candidates;
    }

    void build(const Candidate& candidate, std::string_view how) {
        builder_.note(text("{}: {}", candidate.name, how));
        contest_.build(candidate.family, candidate.member);
        repertoire_.add(identity(candidate));
    }

    void force(std::size_t family) {
        std::vector<Candidate> forms = cheapest_first(family);
        std::erase_if(forms, [&](const Candidate& one) { return one.name != builder_.forced_variant(); });
        const Candidate& best = forms.front();
        if (best.has(Objection::Kind::impossible))
            fail(ErrorCode::unsupported, "variant '{}' declines: {}", best.name, best.rating.verdict->reason);
        const auto succeeds = [&](const Candidate& form) { return !builder_.attempt([&] { build(form, "forced"); }); };
        if (may_compile() || std::ranges::none_of(forms, succeeds))
            build(best, "forced");
    }

    Outcome try_building(const Candidate& candidate) {
        const std::optional<Error> refusal = builder_.attempt([&] { build(candidate, "chosen"); });
        if (!refusal)
            return Outcome::built;
        const bool by_driver = refusal->code() == ErrorCode::build_failed;
        builder_.note(
            text("{}: {}: {}", candidate.name, by_driver ? "refused by the driver" : "declined", refusal->what()));
        if (!first_refusal_)
            first_refusal_ = refusal;
        return by_driver ? Outcome::refused_by_driver : Outcome::declined;
    }

    /// A member that the context has never built is unlikely to be compiled, and finding out costs a configure.
    Outcome try_if_known(const Candidate& candidate) {
        if (may_compile() || repertoire_.contains(identity(candidate)))
            return try_building(candidate);
        if (unknown_.empty())
            builder_.note(text("{}: passed over: not compiled in the form that suits it", candidate.name));
        unknown_.push_back(candidate);
        return Outcome::declined;
    }

    bool try_any(const std::vector<Candidate>& candidates) {
        return std::ranges::any_of(candidates,
                                   [&](const Candidate& one) { return try_if_known(one) == Outcome::built; });
    }

    /// A driver that refuses one member will likely refuse the rest, so those wait until other families have failed.
    bool try_family(std::size_t family) {
        Outcome outcome = Outcome::declined;
        std::string_view noted; // Spares formatting one line for each form.
        for (const Candidate& candidate : cheapest_first(family)) {
            const Verdict& verdict = candidate.rating.verdict;
            if (verdict && std::exchange(noted, candidate.name) != candidate.name)
                builder_.note(text("{}: declined: {}", candidate.name, verdict->reason));
            if (candidate.is_barred())
                continue;
            if (verdict || outcome == Outcome::refused_by_driver)
                reserves_.push_back(candidate);
            else if (outcome = try_if_known(candidate); outcome == Outcome::built)
                return true;
        }
        return false;
    }

    Builder& builder_;
    const Contest& contest_;
    Repertoire& repertoire_;
    std::vector<Candidate> reserves_, unknown_;
    std::optional<Error> first_refusal_;
};

} // namespace

void build_best(Builder& builder, const Contest& contest) {
    builder.fit_groups([&] { Selection{builder, contest}.run(); });
}

} // namespace cleat::detail
