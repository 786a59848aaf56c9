#include "command/tune/search.hpp"

#include "command/tune/agreement.hpp"
#include "command/tune/timing.hpp"
#include "command/tune/variant_names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

namespace cleat::tools {
namespace {

constexpr std::string_view rule_name = "default";

struct Contender {
    std::string_view name;
    PreparedOperator ready;
    /// Whether it is what the built-in rule gives.
    bool is_default = false;
    std::optional<double> rough{};
    /// Kept only once it has served as a witness.
    std::optional<Results> results{};
    Samples samples{};

    [[nodiscard]] bool is_portable() const { return name != rule_name && !uses_tensor_cores(name); }
};

std::string format_seconds(double seconds) {
    return seconds < 1e-3 ? fmt::format("{:.1f} us", seconds * 1e6) : fmt::format("{:.2f} ms", seconds * 1e3);
}

/// Without the names of the operator and the variant, which the reader has, and without a compiler's log.
std::string_view reason_in(std::string_view message) {
    constexpr std::string_view lead = " declines: ";
    if (const std::size_t at = message.find(lead); at != std::string_view::npos)
        message.remove_prefix(at + lead.size());
    return message.substr(0, message.find('\n'));
}

/// The end of a description, after the variants: the kernels with their grids and defines, and the workspace.
std::string work_of(const Operator& op) {
    const std::string description = op.describe();
    return description.substr(description.find("prepare kernels:"));
}

class Search {
public:
    Search(const Runtime& runtime, const Task& task, const Progress& progress)
        : runtime_{runtime}, task_{task}, progress_{progress}, by_rule_{task.configure(runtime.context)},
          rig_{runtime, by_rule_} {}

    SearchOutcome run() && {
        enter_all();
        if (contenders_.size() == 1) {
            report_time(contenders_.front(), rough(contenders_.front()));
            return {.conclusion = "kept the default: there is nothing to compare it with"};
        }
        const std::vector<Contender*> right = check_all();
        if (right.empty())
            outcome_.conclusion = "kept the default: no result was confirmed";
        else
            conclude(time_finalists(right));
        return std::move(outcome_);
    }

private:
    /// Those shaped for this kind of device come first, because their times tell whether the others are bearable.
    void enter_all() {
        for (const bool foreign : {false, true})
            for (const std::string_view variant : task_.declaration->variants)
                if (is_foreign(variant, runtime_.device) == foreign)
                    enter(variant);
        // The rule may give the parts of a composite operator different variants.
        if (std::ranges::none_of(contenders_, &Contender::is_default))
            contenders_.push_back({rule_name, rig_.prepare(by_rule_), true});
    }

    void enter(std::string_view variant) {
        if (is_emulated(variant, runtime_.device))
            return progress_(variant, "skipped: the device has no such tensor cores");
        if (is_foreign(variant, runtime_.device) && !foreign_is_bearable())
            return progress_(variant, "skipped: shaped for another kind of device, and too slow at this size");
        try {
            const Operator op = task_.configure(runtime_.context.with_variant(std::string{variant}));
            const bool is_default =
                std::ranges::none_of(contenders_, &Contender::is_default) && work_of(op) == work_of(by_rule_);
            contenders_.push_back({variant, rig_.prepare(op), is_default});
        } catch (const Error& error) {
            if (error.code() == ErrorCode::invalid_argument || error.code() == ErrorCode::opencl)
                throw;
            progress_(variant, fmt::format("skipped: {}", reason_in(error.what())));
        }
    }

    bool foreign_is_bearable() {
        constexpr double longest_run = 5;
        const double likely_slowdown = kind_of(runtime_.device) == "CPU" ? 25 : 1000;
        double best = std::numeric_limits<double>::infinity();
        for (Contender& contender : contenders_)
            if (contender.is_portable() && !is_foreign(contender.name, runtime_.device))
                best = std::min(best, rough(contender));
        return best * likely_slowdown < longest_run;
    }

    double rough(Contender& contender) const {
        if (!contender.rough)
            contender.rough = rough_seconds(rig_, contender.ready);
        return *contender.rough;
    }

    /// The portable variants that may vouch for this one: its relatives only if there are no others.
    std::vector<Contender*> witnesses_for(const Contender& contender) {
        std::vector<Contender*> strangers;
        std::vector<Contender*> relatives;
        for (Contender& other : contenders_)
            if (&other != &contender && other.is_portable())
                (are_related(other.name, contender.name) ? relatives : strangers).push_back(&other);
        return strangers.empty() ? relatives : strangers;
    }

    /// One witness is enough, so that a wrong variant does not take the right ones down with it.
    bool is_confirmed(const Contender& contender) {
        const Results own = contender.results ? *contender.results : rig_.results(contender.ready);
        std::string complaint;
        for (Contender* witness : witnesses_for(contender)) {
            if (!witness->results)
                witness->results = rig_.results(witness->ready);
            const std::optional<std::string> difference = find_difference(task_, own, *witness->results);
            if (!difference)
                return true;
            if (complaint.empty())
                complaint = fmt::format("WRONG, dropped: {} as from {}", *difference, witness->name);
        }
        outcome_.wrong += complaint.empty() ? 0 : 1;
        progress_(contender.name, complaint.empty() ? "not checked: no other portable variant can run" : complaint);
        return false;
    }

    /// Those that remain in the running. A default that nothing can check is one of them.
    std::vector<Contender*> check_all() {
        std::vector<Contender*> right;
        for (Contender& contender : contenders_)
            if ((contender.is_default && witnesses_for(contender).empty()) || is_confirmed(contender))
                right.push_back(&contender);
        return right;
    }

    /// They take turns, so that a change of clock speed or of load falls on all alike.
    std::vector<Contender*> time_finalists(const std::vector<Contender*>& right) const {
        constexpr double out_of_reach = 3;
        double best = std::numeric_limits<double>::infinity();
        for (Contender* contender : right)
            best = std::min(best, rough(*contender));

        std::vector<Contender*> finalists;
        for (Contender* contender : right)
            if (contender->is_default || rough(*contender) <= out_of_reach * best)
                finalists.push_back(contender);
            else
                report_time(*contender, rough(*contender));

        const int rounds = finalists.size() == 1 ? 1 : best < 0.1 ? 13 : 5;
        for (int round = 0; round < rounds; ++round)
            for (Contender* finalist : finalists)
                finalist->samples.add(sample_seconds(rig_, finalist->ready, rough(*finalist)));
        for (const Contender* finalist : finalists)
            report_time(*finalist, finalist->samples.median());
        return finalists;
    }

    void report_time(const Contender& contender, double seconds) const {
        progress_(contender.name,
                  fmt::format("{:>10}{}", format_seconds(seconds), contender.is_default ? "  (default)" : ""));
    }

    void conclude(const std::vector<Contender*>& finalists) {
        const Contender& fastest =
            *std::ranges::min(finalists, {}, [](const Contender* one) { return one->samples.median(); });
        const auto rule = std::ranges::find_if(finalists, &Contender::is_default);
        if (rule == finalists.end()) {
            outcome_.winner = fastest.ready.op;
            outcome_.conclusion = fmt::format("chose {}: the default is wrong", fastest.name);
        } else if (fastest.samples.clearly_beat((*rule)->samples)) {
            outcome_.winner = fastest.ready.op;
            outcome_.conclusion = fmt::format("chose {}: {:.2f} times as fast as the default", fastest.name,
                                              (*rule)->samples.median() / fastest.samples.median());
        } else {
            outcome_.conclusion = "kept the default: nothing is clearly faster";
        }
    }

    const Runtime& runtime_;
    const Task& task_;
    const Progress& progress_;
    Operator by_rule_;
    TuningRig rig_;
    std::vector<Contender> contenders_;
    SearchOutcome outcome_;
};

} // namespace

SearchOutcome search_variants(const Runtime& runtime, const Task& task, const Progress& progress) {
    return Search{runtime, task, progress}.run();
}

} // namespace cleat::tools
