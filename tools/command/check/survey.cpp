#include "command/check/survey.hpp"

#include "command/check/exclusion.hpp"
#include "command/check/report.hpp"
#include "command/tune/tuning_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace cleat::tools {
namespace {

constexpr const char* scope_of_exclusions = R"(
An exclusion holds for every call of that operator on this device, but only in a program that loads
the tuning file. It does not reach the same kernel inside another operator, or in a chain of
element-wise steps that a Sequence has fused. Only the calls above were checked.
)";

Peaks report_peaks(const Runtime& runtime, const ReportWriter& write) {
    write(fmt::format("{:<14}", "Peaks:"));
    try {
        const Peaks peaks = measure_peaks(runtime);
        write(describe_peaks(peaks) + "\n");
        return peaks;
    } catch (const std::exception& error) {
        write(fmt::format("not measured: {}\n", describe_failure(error)));
        return {};
    }
}

/// For the calls of one operator. Returns whether it added to the file.
bool avoid_wrong_variants(const Runtime& runtime, std::span<const CheckedCall> calls, const std::filesystem::path& file,
                          const ReportWriter& write) {
    const std::string_view op = calls.front().declaration->name;
    write(fmt::format("\nLooking for a way to keep {} right\n", op));
    const std::optional<VariantNames> excluded =
        find_exclusions(runtime, load_or_empty(file), calls, [&](const VariantNames& trial) {
            if (!trial.empty())
                write(fmt::format("  trying without {}\n", fmt::join(trial, ", ")));
        });
    if (!excluded) {
        write(fmt::format("  NOT AVOIDED: no variant of {} was shown to be right where another is wrong\n", op));
        return false;
    }
    if (excluded->empty()) {
        write(fmt::format("  no call was wrong this time, with {} as it is\n", file.string()));
        return false;
    }
    update_tuning(file, [&](Tuning& tuning) {
        for (const std::string_view variant : *excluded)
            tuning.exclude(runtime.context, op, variant);
    });
    write(fmt::format("  avoided: {} now excludes {} for {}, and with it none of these calls is wrong\n", file.string(),
                      fmt::join(*excluded, ", "), op));
    return true;
}

} // namespace

bool survey_device(const Runtime& runtime, std::span<const CheckedCall> calls, const std::filesystem::path& tuning_file,
                   const ReportWriter& write) {
    write(describe_device(runtime));
    const Peaks peaks = std::ranges::any_of(calls, &CheckedCall::is_timed) ? report_peaks(runtime, write) : Peaks{};
    write("\n");

    std::map<Verdict::Kind, std::size_t> counts;
    std::map<std::string_view, std::vector<CheckedCall>> by_operator;
    std::set<std::string_view> bad_operators;
    for (std::size_t i = 0; i < calls.size(); ++i) {
        write(fmt::format("[{}/{}] {}\n", i + 1, calls.size(), calls[i].name));
        const Verdict verdict = examine(runtime, runtime.context, calls[i]);
        write(describe_verdict(verdict, peaks));
        ++counts[verdict.kind];
        std::vector<CheckedCall>& siblings = by_operator[calls[i].declaration->name];
        // The bad ones go first, where they end a hopeless attempt soonest.
        siblings.insert(verdict.is_bad() ? siblings.begin() : siblings.end(), calls[i]);
        if (verdict.is_bad())
            bad_operators.insert(calls[i].declaration->name);
    }

    bool has_excluded = false;
    for (const std::string_view op : bad_operators)
        has_excluded |= avoid_wrong_variants(runtime, by_operator.at(op), tuning_file, write);
    if (has_excluded)
        write(scope_of_exclusions);

    using enum Verdict::Kind;
    write(fmt::format("\nOf {} calls: {} right, {} wrong, {} disputed, {} not checked.\n", calls.size(), counts[right],
                      counts[wrong], counts[disputed], counts[unchecked]));
    return bad_operators.empty();
}

} // namespace cleat::tools
