#include "command/quantization.hpp"

#include "common/elements.hpp"
#include "common/errors.hpp"
#include "common/npy.hpp"

#include <fmt/format.h>

#include <charconv>
#include <optional>

namespace cleat::tools {
namespace {

template <class T>
std::optional<T> parse_number(std::string_view text) {
    T value{};
    const char* const end = text.data() + text.size();
    const auto parsed = std::from_chars(text.data(), end, value);
    return parsed.ec == std::errc{} && parsed.ptr == end ? std::optional{value} : std::nullopt;
}

template <class T>
T require_number(std::string_view text, std::string_view what) {
    if (const std::optional<T> value = parse_number<T>(text))
        return *value;
    throw InputError{fmt::format("'{}' is not {}", text, what)};
}

/// Numbers are never taken for a name, whatever files there are.
bool names_a_file(std::string_view text) {
    std::error_code ignored;
    return text.find_first_not_of("0123456789.e+-:,@") != text.npos && std::filesystem::exists(text, ignored);
}

/// The first comma that is not part of a file's name.
std::size_t end_of_scales(std::string_view text) {
    if (names_a_file(text))
        return text.npos;
    for (std::size_t at = text.find(','); at != text.npos; at = text.find(',', at + 1))
        if (names_a_file(text.substr(0, at)))
            return at;
    return text.find(',');
}

/// Each value passes through text, so that it meets the same checks as a typed one.
template <class T>
std::vector<T> read_list(const std::filesystem::path& path, std::string_view what) {
    constexpr std::int64_t most_values = 1 << 24;
    NpyFile file{path};
    const TensorInfo info = file.info();
    if (info.rank() > 1 || info.elements() == 0)
        throw InputError{path, fmt::format("expected a list of values, got {}", to_string(info))};
    if (info.elements() > most_values)
        throw InputError{path, fmt::format("{} values; a list has at most {}", info.elements(), most_values)};
    const std::vector<std::byte> array = file.read(info.type);
    std::vector<T> values(info.elements());
    try {
        for (std::size_t i = 0; i < values.size(); ++i)
            values[i] = require_number<T>(fmt::format("{}", load_element(info.type, array.data(), i)), what);
    } catch (const InputError& error) {
        throw InputError{path, error.what()};
    }
    return values;
}

template <class T>
std::vector<T> parse_list(std::string_view list, std::string_view what) {
    if (list.ends_with(".npy") || names_a_file(list))
        return read_list<T>(list, what);
    std::vector<T> values;
    for (std::size_t begin = 0, end = 0; end != list.npos; begin = end + 1) {
        end = list.find(':', begin);
        values.push_back(require_number<T>(list.substr(begin, end - begin), what));
    }
    return values;
}

} // namespace

Quantization parse_quantization(std::string_view text) {
    Quantization result;
    const std::size_t at = text.ends_with(".npy") || names_a_file(text) ? text.npos : text.rfind('@');
    if (at != text.npos)
        result.axis = require_number<std::int64_t>(text.substr(at + 1), "an axis");
    const std::string_view lists = text.substr(0, at);
    const std::size_t comma = end_of_scales(lists);
    result.scales = parse_list<float>(lists.substr(0, comma), "a scale");
    if (comma != lists.npos)
        result.zero_points = parse_list<std::int32_t>(lists.substr(comma + 1), "a zero point");
    if (result.is_per_axis() && at == text.npos)
        throw InputError{"a list needs its axis, as in 0.5:0.25@0"};
    return result;
}

std::string format_quantization(const Quantization& quantization) {
    const std::vector<std::int32_t> zeros =
        quantization.zero_points.empty() ? std::vector{0} : quantization.zero_points;
    const std::string lists = fmt::format("{},{}", fmt::join(quantization.scales, ":"), fmt::join(zeros, ":"));
    return quantization.is_per_axis() ? fmt::format("{}@{}", lists, quantization.axis) : lists;
}

} // namespace cleat::tools
