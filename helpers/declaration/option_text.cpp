#include "helpers/declaration/option_text.hpp"

#include <charconv>
#include <cmath>

namespace cleat::detail {

std::vector<std::string_view> split_list(std::string_view list) {
    std::vector<std::string_view> parts;
    for (std::size_t begin = 0; !list.empty() && begin <= list.size(); begin += parts.back().size() + 1)
        parts.push_back(list.substr(begin, list.find(',', begin) - begin));
    return parts;
}

// from_chars ignores the host's locale.
template <class T>
T parse_number(std::string_view number) {
    T value{};
    const char* const end = number.data() + number.size();
    const auto [stop, error] = std::from_chars(number.data(), end, value);
    if (error == std::errc::result_out_of_range)
        refuse("'{}' is out of range", number);
    if (error != std::errc{} || stop != end)
        refuse("expected {}, got '{}'", std::integral<T> ? "an integer" : "a number", number);
    return value;
}

template std::int64_t parse_number(std::string_view);
template float parse_number(std::string_view);
template double parse_number(std::string_view);

// With an exponent it is a double, whose shortest spelling is not its exact value.
long double OptionText<long double>::parse(std::string_view number) {
    const long double nearest = parse_number<double>(number);
    const char* const end = number.data() + number.size();
    std::uint64_t magnitude = 0;
    const auto [stop, error] = std::from_chars(number.data() + (number.starts_with('-') ? 1 : 0), end, magnitude);
    const bool is_whole = error == std::errc{} && std::string_view{stop, end}.find_first_not_of(".0") == number.npos;
    return is_whole ? std::copysign(static_cast<long double>(magnitude), nearest) : nearest;
}

// Whatever a double holds is spelt as one, as in tuning files.
std::string OptionText<long double>::print(long double value) {
    const auto nearest = static_cast<double>(value);
    if (value != nearest && value == std::trunc(value) && std::abs(value) < 0x1p64)
        return text("{}{}", value < 0 ? "-" : "", static_cast<std::uint64_t>(std::abs(value)));
    return text("{}", nearest);
}

bool OptionText<bool>::parse(std::string_view word) {
    if (word != "true" && word != "1" && word != "false" && word != "0")
        refuse("expected true, false, 1 or 0, got '{}'", word);
    return word == "true" || word == "1";
}

} // namespace cleat::detail
