// `cleat tune`.
#include "command/subcommands.hpp"

#include "command/tune/search.hpp"
#include "command/tune/tasks.hpp"
#include "command/tune/tuning_file.hpp"
#include "common/errors.hpp"

#include <fmt/core.h>

#include <cstdio>
#include <tuple>

namespace cleat::tools {
namespace {

namespace fs = std::filesystem;

std::vector<Task> tasks_of(const TuneArguments& arguments) {
    if (arguments.workloads)
        return read_tasks(*arguments.workloads, arguments.filters);
    const std::string& op = arguments.call.op;
    if (op.empty())
        throw InputError{"OP or --workloads is required"};
    if (op.find_first_of("./") != std::string::npos)
        throw InputError{fmt::format("'{0}' is no operator; for a file of workloads, write --workloads {0}", op)};
    return {make_task(op, arguments.call)};
}

/// After each task, so that an interrupted search keeps what it has found.
void save(const fs::path& file, const Runtime& runtime, const Task& task, const std::optional<Operator>& winner) {
    update_tuning(file, [&](Tuning& tuning) {
        if (winner)
            tuning.record(*winner);
        else
            tuning.forget(task.configure(runtime.context.with_tuning({})));
    });
}

/// At once, even into a pipe. A failure to write is reported when the command ends.
void show(const std::string& line) {
    fmt::print("{}\n", line);
    std::ignore = std::fflush(stdout);
}

/// Nothing if the task is too much for the device, which need not stop the others.
std::optional<SearchOutcome> try_search(const Runtime& runtime, const Task& task) {
    std::vector<Variant> variants;
    for (const std::string_view name : task.declaration->variants)
        variants.push_back(find_variant(name));
    try {
        return search_variants(runtime, task, variants, [](std::string_view variant, std::string_view news) {
            show(fmt::format("  {:<18} {}", variant, news));
        });
    } catch (const std::runtime_error& error) {
        fmt::print(stderr, "cleat: {}: {}\n", task.name, error.what());
        return std::nullopt;
    }
}

} // namespace

void tune(const TuneArguments& arguments, std::string_view device) {
    const std::vector<Task> tasks = tasks_of(arguments);
    if (arguments.list) {
        for (const Task& task : tasks)
            show(task.name);
        return;
    }
    if (arguments.call.tuning.value_or("").empty())
        throw InputError{"--tuning FILE is required"};
    const fs::path file = *arguments.call.tuning;
    check_updatable(file);

    const Runtime runtime{select_device(device), ProgramStore::in_user_cache()};
    show(fmt::format("Tuning on {}", name_of(runtime.device)));
    std::size_t tuned = 0;
    std::size_t wrong = 0;
    std::size_t failed = 0;
    for (std::size_t i = 0; i < tasks.size(); ++i) {
        show(fmt::format("[{}/{}] {}", i + 1, tasks.size(), tasks[i].name));
        const std::optional<SearchOutcome> outcome = try_search(runtime, tasks[i]);
        if (!outcome) {
            ++failed;
            continue;
        }
        show("  " + outcome->conclusion);
        save(file, runtime, tasks[i], outcome->winner);
        tuned += outcome->winner ? 1 : 0;
        wrong += outcome->wrong.size();
    }

    show(fmt::format("Improved on the default for {} of {}. Entries in {}: {}", tuned, tasks.size(), file.string(),
                     load_or_empty(file).size()));
    if (wrong > 0)
        fmt::print(stderr, "cleat: warning: variants dropped for wrong results: {}\n", wrong);
    if (failed > 0)
        throw std::runtime_error{fmt::format("{} of {} workloads could not be run", failed, tasks.size())};
}

} // namespace cleat::tools
