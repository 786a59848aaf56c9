#include "command/tune/search.hpp"

#include "command/tune/agreement.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

namespace cleat::tools {
namespace {

/// Stands for the built-in rule, which may give the parts of a composite operator different variants.
constexpr Variant built_in_rule{"default", "default"};

constexpr Timing timing{.sample_us = 5000, .samples = 13};

struct Candidate {
    const Variant* variant;
    PreparedOperator ready;
    /// Whether it is what the built-in rule gives.
    bool is_default = false;
    std::optional<Sampler> sampler{};
    /// Kept only once it has served as a witness.
    std::optional<Results> results{};
    std::vector<double> times{};

    [[nodiscard]] bool is_portable() const { return variant != &built_in_rule && !variant->uses_tensor_cores(); }
};

std::string format_time(double us) {
    return us < 1e3 ? fmt::format("{:.1f} us", us) : fmt::format("{:.2f} ms", us / 1e3);
}

class Search {
public:
    Search(const Runtime& runtime, const Task& task, const Progress& progress)
        : runtime_{runtime}, task_{task}, progress_{progress}, by_rule_{task.configure(runtime.context)},
          harness_{runtime, by_rule_} {}

    SearchOutcome run(std::span<const Variant> variants) && {
        enter_all(variants);
        if (candidates_.size() == 1) {
            report_time(candidates_.front(), rough(candidates_.front()));
            return {.conclusion = "kept the default: there is nothing to compare it with"};
        }
        const std::vector<Candidate*> right = check_all();
        if (right.empty())
            outcome_.conclusion = "kept the default: no result was confirmed";
        else
            conclude(time_finalists(right));
        return std::move(outcome_);
    }

private:
    [[nodiscard]] bool is_foreign(const Variant& variant) const {
        return (variant.target == Target::cpu) != (kind_of(runtime_.device) == "CPU");
    }

    /// Those for this kind of device come first, because their times tell whether the others are bearable.
    void enter_all(std::span<const Variant> variants) {
        for (const bool foreign : {false, true})
            for (const Variant& variant : variants)
                if (is_foreign(variant) == foreign)
                    enter(variant);
        if (std::ranges::none_of(candidates_, &Candidate::is_default))
            candidates_.push_back({&built_in_rule, harness_.prepare(by_rule_), true});
    }

    void enter(const Variant& variant) {
        if (variant.uses_tensor_cores() && !runtime_.context.has(*variant.needs))
            return progress_(variant.name, "skipped: the device has no such tensor cores");
        if (is_foreign(variant) && !foreign_is_bearable())
            return progress_(variant.name, "skipped: shaped for another kind of device, and too slow at this size");
        try {
            const Operator op = task_.configure(runtime_.context.with_variant(std::string{variant.name}));
            const bool is_default =
                std::ranges::none_of(candidates_, &Candidate::is_default) && op.launches() == by_rule_.launches();
            candidates_.push_back({&variant, harness_.prepare(op), is_default});
        } catch (const Error& error) {
            if (error.code() == ErrorCode::invalid_argument || error.code() == ErrorCode::opencl)
                throw;
            const std::string_view cause = error.cause(); // A compiler's log follows its first line.
            progress_(variant.name, fmt::format("skipped: {}", cause.substr(0, cause.find('\n'))));
        }
    }

    bool foreign_is_bearable() {
        constexpr double longest_run_us = 5e6;
        const double likely_slowdown = kind_of(runtime_.device) == "CPU" ? 25 : 1000;
        double best = std::numeric_limits<double>::infinity();
        for (Candidate& candidate : candidates_)
            if (candidate.is_portable() && !is_foreign(*candidate.variant))
                best = std::min(best, rough(candidate));
        return best * likely_slowdown < longest_run_us;
    }

    double rough(Candidate& candidate) const {
        if (!candidate.sampler)
            candidate.sampler = harness_.sampler(timing, candidate.ready);
        return candidate.sampler->rough();
    }

    /// The portable variants that may vouch for this one: its relatives only if there are no others.
    std::vector<Candidate*> witnesses_for(const Candidate& candidate) {
        std::vector<Candidate*> strangers;
        std::vector<Candidate*> relatives;
        for (Candidate& other : candidates_)
            if (&other != &candidate && other.is_portable())
                (other.variant->family == candidate.variant->family ? relatives : strangers).push_back(&other);
        return strangers.empty() ? relatives : strangers;
    }

    /// One witness is enough, so that a wrong variant does not take the right ones down with it.
    bool is_confirmed(const Candidate& candidate) {
        const Results own = candidate.results ? *candidate.results : harness_.results(candidate.ready);
        std::string complaint;
        for (Candidate* witness : witnesses_for(candidate)) {
            if (!witness->results)
                witness->results = harness_.results(witness->ready);
            const std::optional<std::string> difference = find_difference(task_, own, *witness->results);
            if (!difference)
                return true;
            if (complaint.empty())
                complaint = fmt::format("WRONG, dropped: {} as from {}", *difference, witness->variant->name);
        }
        if (!complaint.empty())
            outcome_.wrong.push_back(candidate.variant->name);
        progress_(candidate.variant->name,
                  complaint.empty() ? "not checked: no other portable variant can run" : complaint);
        return false;
    }

    /// Those that remain in the running. A default that nothing can check is one of them.
    std::vector<Candidate*> check_all() {
        std::vector<Candidate*> right;
        for (Candidate& candidate : candidates_)
            if ((candidate.is_default && witnesses_for(candidate).empty()) || is_confirmed(candidate))
                right.push_back(&candidate);
        return right;
    }

    /// They take turns, so that a change of clock speed or of load falls on all alike.
    std::vector<Candidate*> time_finalists(const std::vector<Candidate*>& right) const {
        constexpr double out_of_reach = 3;
        double best = std::numeric_limits<double>::infinity();
        for (Candidate* candidate : right)
            best = std::min(best, rough(*candidate));

        std::vector<Candidate*> finalists;
        for (Candidate* candidate : right)
            if (candidate->is_default || rough(*candidate) <= out_of_reach * best)
                finalists.push_back(candidate);
            else
                report_time(*candidate, rough(*candidate));

        const int rounds = finalists.size() == 1 ? 1 : best < 1e5 ? timing.samples : 5;
        for (int round = 0; round < rounds; ++round)
            for (Candidate* finalist : finalists)
                finalist->times.push_back(finalist->sampler->sample());
        for (const Candidate* finalist : finalists)
            report_time(*finalist, median(finalist->times));
        return finalists;
    }

    void report_time(const Candidate& candidate, double us) const {
        progress_(candidate.variant->name,
                  fmt::format("{:>10}{}", format_time(us), candidate.is_default ? "  (default)" : ""));
    }

    void conclude(const std::vector<Candidate*>& finalists) {
        const Candidate& fastest =
            *std::ranges::min(finalists, {}, [](const Candidate* one) { return median(one->times); });
        const auto rule = std::ranges::find_if(finalists, &Candidate::is_default);
        if (rule == finalists.end()) {
            outcome_.winner = fastest.ready.op;
            outcome_.conclusion = fmt::format("chose {}: the default is wrong", fastest.variant->name);
        } else if (clearly_faster(fastest.times, (*rule)->times)) {
            outcome_.winner = fastest.ready.op;
            outcome_.conclusion = fmt::format("chose {}: {:.2f} times as fast as the default", fastest.variant->name,
                                              median((*rule)->times) / median(fastest.times));
        } else {
            outcome_.conclusion = "kept the default: nothing is clearly faster";
        }
    }

    const Runtime& runtime_;
    const Task& task_;
    const Progress& progress_;
    Operator by_rule_;
    TuningHarness harness_;
    std::vector<Candidate> candidates_;
    SearchOutcome outcome_;
};

} // namespace

SearchOutcome search_variants(const Runtime& runtime, const Task& task, std::span<const Variant> variants,
                              const Progress& progress) {
    return Search{runtime, task, progress}.run(variants);
}

} // namespace cleat::tools
