#include "command/tune/tasks.hpp"

#include "command/call_syntax.hpp"
#include "command/tune/benchmark_rows.hpp"
#include "common/errors.hpp"
#include "common/files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

namespace cleat::tools {
namespace {

constexpr std::string_view blanks = " \t\r\n";

std::string read_text(const std::filesystem::path& path) {
    constexpr std::uint64_t most_bytes = 1 << 20;
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    InputFile file{path};
    const std::string text = file.whole_text(most_bytes);
    if (text.find('\0') != std::string::npos)
        file.refuse("not text in UTF-8");
    return text.substr(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
}

std::vector<CallLine> listed_lines(const std::string& text) {
    std::vector<CallLine> lines;
    std::istringstream stream{text};
    std::size_t number = 0;
    for (std::string line; std::getline(stream, line);) {
        ++number;
        line.erase(0, line.find_first_not_of(blanks));
        line.erase(line.find_last_not_of(blanks) + 1);
        if (!line.empty() && !line.starts_with('#'))
            lines.push_back({.name = line, .place = fmt::format("line {}", number), .text = line});
    }
    return lines;
}

} // namespace

Task make_task(std::string name, const CallArguments& arguments) {
    const Call call{arguments, Purpose::tune};
    return {std::move(name), &call.declaration, call.operands, call.options,
            std::ranges::count(arguments.options, "math=tf32") > 0};
}

std::vector<Task> read_tasks(const std::filesystem::path& file, const std::vector<std::string>& filters) {
    const std::string text = read_text(file);
    const std::size_t first = text.find_first_not_of(blanks);
    std::vector<CallLine> lines =
        first != std::string::npos && text[first] == '{' ? benchmark_lines(file, text) : listed_lines(text);
    if (lines.empty())
        throw InputError{file, "it has no workload to tune"};

    const auto holds = [](const CallLine& line, const std::string& filter) {
        return line.name.find(filter) != std::string::npos;
    };
    for (const std::string& filter : filters)
        if (std::ranges::none_of(lines, [&](const CallLine& line) { return holds(line, filter); }))
            throw InputError{file, fmt::format("no workload's name holds '{}'; --list prints them", filter)};

    std::vector<Task> tasks;
    for (const CallLine& line : lines)
        try {
            if (filters.empty() || std::ranges::any_of(filters, [&](auto& filter) { return holds(line, filter); }))
                tasks.push_back(make_task(line.name, parse_call(line.text)));
        } catch (const std::runtime_error& error) {
            throw InputError{file, fmt::format("{}: {}", line.place, error.what())};
        }
    return tasks;
}

} // namespace cleat::tools
