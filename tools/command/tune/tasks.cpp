#include "command/tune/tasks.hpp"

#include "command/call_syntax.hpp"
#include "command/tune/recorded_call.hpp"
#include "common/errors.hpp"
#include "common/files.hpp"
#include "common/workloads/workload_call.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <set>
#include <sstream>

namespace cleat::tools {
namespace {

constexpr std::string_view blanks = " \t\r\n";

/// A call in a file of workloads.
struct ListedCall {
    std::string name;
    /// Where to look for a mistake in it.
    std::string place;
    std::function<Task()> make;
};

std::string read_text(const std::filesystem::path& path) {
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    InputFile file{path};
    const std::string text = file.whole_text(max_workloads_bytes);
    if (text.find('\0') != std::string::npos)
        file.refuse("not text in UTF-8");
    return text.substr(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
}

std::vector<ListedCall> listed_lines(const std::string& text) {
    std::vector<ListedCall> lines;
    std::set<std::string> seen;
    std::istringstream stream{text};
    std::size_t number = 0;
    for (std::string line; std::getline(stream, line);) {
        ++number;
        line.erase(0, line.find_first_not_of(blanks));
        line.erase(line.find_last_not_of(blanks) + 1);
        const auto make = [=] {
            return is_recorded_call(line) ? task_of_recorded_call(line) : make_task(line, parse_call(line));
        };
        if (!line.empty() && !line.starts_with('#') && seen.insert(line).second)
            lines.push_back({line, fmt::format("line {}", number), make});
    }
    return lines;
}

Task task_of(const Workload& row) { return {call_of(row), row.name, row.fields.value("math", "") == "tf32"}; }

std::vector<ListedCall> benchmark_rows(const std::string& text, const std::filesystem::path& file) {
    std::vector<ListedCall> rows;
    for (const Workload& row : parse_workloads(text, file))
        if (is_one_call(row))
            rows.push_back({row.name, row.name, [=] { return task_of(row); }});
    return rows;
}

} // namespace

Task make_task(std::string name, const CallArguments& arguments) {
    const Call call{arguments, Purpose::tune};
    return {{&call.declaration, call.operands, call.options},
            std::move(name),
            std::ranges::count(arguments.options, "math=tf32") > 0};
}

std::vector<Task> read_tasks(const std::filesystem::path& file, const std::vector<std::string>& filters) {
    const std::string text = read_text(file);
    const std::size_t first = text.find_first_not_of(blanks);
    const std::vector<ListedCall> entries =
        first != std::string::npos && text[first] == '{' ? benchmark_rows(text, file) : listed_lines(text);
    if (entries.empty())
        throw InputError{file, "it has no workload to tune"};

    const auto holds = [](const ListedCall& entry, const std::string& filter) {
        return entry.name.find(filter) != std::string::npos;
    };
    for (const std::string& filter : filters)
        if (std::ranges::none_of(entries, [&](const ListedCall& entry) { return holds(entry, filter); }))
            throw InputError{file, fmt::format("no workload's name holds '{}'; --list prints them", filter)};

    std::vector<Task> tasks;
    for (const ListedCall& entry : entries)
        try {
            if (filters.empty() || std::ranges::any_of(filters, [&](auto& filter) { return holds(entry, filter); }))
                tasks.push_back(entry.make());
        } catch (const std::exception& error) {
            throw InputError{file, fmt::format("{}: {}", entry.place, error.what())};
        }
    return tasks;
}

} // namespace cleat::tools
