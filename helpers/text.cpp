#define FMT_HEADER_ONLY
#include "helpers/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

namespace cleat::detail {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
    std::vector<std::size_t> row(to.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : from) {
        std::size_t diagonal = row[0]++;
        for (std::size_t j = 1; j < row.size(); ++j) {
            const std::size_t substitution = diagonal + (letter == to[j - 1] ? 0 : 1);
            diagonal = std::exchange(row[j], std::min({row[j] + 1, row[j - 1] + 1, substitution}));
        }
    }
    return row.back();
}

} // namespace

std::string format_erased(fmt::string_view pattern, fmt::format_args arguments) {
    return fmt::vformat(pattern, arguments);
}

std::string join(std::span<const std::string_view> words, std::string_view separator) {
    return fmt::format("{}", fmt::join(words, separator));
}

std::size_t index_of_name(std::string_view name, std::span<const std::string_view> known, std::string_view what) {
    if (const auto found = std::find(known.begin(), known.end(), name); found != known.end())
        return static_cast<std::size_t>(found - known.begin());
    if (known.empty())
        refuse("unknown {} '{}'; there are none", what, name);

    const std::string_view nearest = *std::min_element(known.begin(), known.end(), [&](auto left, auto right) {
        return edit_distance(name, left) < edit_distance(name, right);
    });
    if (edit_distance(name, nearest) <= (std::max(name.size(), nearest.size()) + 1) / 2)
        refuse("unknown {} '{}'; did you mean '{}'? Known: {}", what, name, nearest, join(known, ", "));
    refuse("unknown {} '{}'. Known: {}", what, name, join(known, ", "));
}

} // namespace cleat::detail
