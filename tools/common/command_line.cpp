#include "common/command_line.hpp"

#include "common/errors.hpp"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <algorithm>

namespace cleat::tools {
namespace {

/// The insertions, deletions, substitutions and swaps of neighbours that turn one word into the other.
std::size_t typos_between(std::string_view a, std::string_view b) {
    std::vector cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
    for (std::size_t i = 0; i <= a.size(); ++i)
        for (std::size_t j = 0; j <= b.size(); ++j) {
            cost[i][j] = std::max(i, j);
            if (i > 0 && j > 0)
                cost[i][j] = std::min(
                    {cost[i - 1][j] + 1, cost[i][j - 1] + 1, cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    return cost.back().back();
}

/// CLI11 reports what is missing before what is unknown, but a misspelt word is the likelier cause of both.
std::string explain_failure(const CLI::App& app, const CLI::App& active, const CLI::ParseError& error) {
    const std::vector<std::string> unknown = app.remaining(true);
    if (unknown.empty())
        return error.what();

    const std::string& word = unknown.front();
    std::vector<std::string> choices;
    if (word.starts_with('-')) {
        for (const CLI::Option* option : active.get_options())
            for (const std::string& name : option->get_lnames())
                choices.push_back("--" + name);
        const std::string flag = word.substr(0, word.find('='));
        return fmt::format("unknown flag '{}'; {}", flag, suggest(flag, choices));
    }
    for (const CLI::App* subcommand : active.get_subcommands({}))
        choices.push_back(subcommand->get_name());
    if (choices.empty())
        return fmt::format("unexpected argument '{}'", word);
    return fmt::format("unknown subcommand '{}'; {}", word, suggest(word, choices));
}

} // namespace

bool parse_command_line(CLI::App& app, int argc, const char* const* argv) {
    try {
        app.parse(argc, argv);
        return true;
    } catch (const CLI::Success& request) {
        app.exit(request);
        return false;
    } catch (const CLI::ParseError& error) {
        const std::vector<CLI::App*> chosen = app.get_subcommands();
        const CLI::App& active = chosen.empty() ? app : *chosen.front();
        const std::string command = app.get_name() + (chosen.empty() ? "" : " " + active.get_name());
        throw InputError{fmt::format("{}\nSee '{} --help'.", explain_failure(app, active, error), command)};
    }
}

std::string suggest(std::string_view word, const std::vector<std::string>& choices) {
    const auto distance = [&](std::string_view choice) {
        const bool shortened_or_extended = word.size() > 2 && (choice.starts_with(word) || word.starts_with(choice));
        return shortened_or_extended ? 1 : typos_between(word, choice);
    };
    const auto nearest = std::ranges::min_element(choices, {}, distance);
    if (nearest == choices.end())
        return "there is none to choose from";
    if (distance(*nearest) <= std::max<std::size_t>(word.size() / 3, 1))
        return fmt::format("did you mean '{}'?", *nearest);
    return fmt::format("expected one of {}", fmt::join(choices, ", "));
}

} // namespace cleat::tools
