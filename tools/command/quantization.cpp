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

/// A file's values as words, so that they meet the same checks as typed ones.
std::vector<std::string> read_words(const std::filesystem::path& path) {
    NpyFile file{path};
    const TensorInfo info = file.info();
    if (info.rank() > 1 || info.elements() == 0)
        throw InputError{path, fmt::format("expected a list of values, got {}", to_string(info))};
    const std::vector<std::byte> array = file.read(info.type);
    std::vector<std::string> words(info.elements());
    for (std::size_t i = 0; i < words.size(); ++i)
        words[i] = fmt::format("{}", load_element(info.type, array.data(), i));
    return words;
}

std::vector<std::string> words_of(std::string_view list) {
    if (list.ends_with(".npy"))
        return read_words(list);
    std::vector<std::string> words(1);
    for (const char letter : list)
        if (letter == ':')
            words.emplace_back();
        else
            words.back() += letter;
    return words;
}

} // namespace

Quantization parse_quantization(std::string_view text) {
    Quantization result;
    const std::size_t at = text.ends_with(".npy") ? text.npos : text.rfind('@');
    if (at != text.npos)
        result.axis = require_number<std::int64_t>(text.substr(at + 1), "an axis");
    const std::string_view lists = text.substr(0, at);
    const std::size_t comma = lists.find(',');
    for (const std::string& word : words_of(lists.substr(0, comma)))
        result.scales.push_back(require_number<float>(word, "a scale"));
    if (comma != lists.npos)
        for (const std::string& word : words_of(lists.substr(comma + 1)))
            result.zero_points.push_back(require_number<std::int32_t>(word, "a zero point"));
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
