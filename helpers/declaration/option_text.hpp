// Options as text. Each type that an option may have says here how it reads and writes.
#pragma once

#include <cleat/tensor_info.hpp>

#include "helpers/text.hpp"

#include <concepts>
#include <optional>
#include <ranges>
#include <vector>

namespace cleat::detail {

/// Has `syntax()`, `parse(text)` and `print(value)`.
template <class T>
struct OptionText;

/// An enumeration becomes a choice by specializing this with its names, in order.
template <class Enum>
inline constexpr std::span<const std::string_view> choice_names{};

/// The parts between commas. The empty text has none.
std::vector<std::string_view> split_list(std::string_view list);

template <class T>
concept Number = std::same_as<T, std::int64_t> || std::floating_point<T>;

template <class T>
T parse_number(std::string_view number);

template <Number T>
struct OptionText<T> {
    static std::string syntax() { return std::integral<T> ? "INT" : "FLOAT"; }
    static T parse(std::string_view number) { return parse_number<T>(number); }
    static std::string print(T value) { return text("{}", value); }
};

/// An element of any type: a double, or a whole number with all its 64 bits.
template <>
struct OptionText<long double> : OptionText<double> {
    static long double parse(std::string_view number);
    static std::string print(long double value);
};

template <>
struct OptionText<bool> {
    static std::string syntax() { return "true|false"; }
    static bool parse(std::string_view word);
    static std::string print(bool value) { return value ? "true" : "false"; }
};

template <class T>
concept NamedEnum = std::is_enum_v<T>;

template <NamedEnum Enum>
struct OptionText<Enum> {
    static std::string syntax() { return join(choice_names<Enum>, "|"); }
    static Enum parse(std::string_view name) {
        return static_cast<Enum>(index_of_name(name, choice_names<Enum>, "choice"));
    }
    static std::string print(Enum value) {
        if (static_cast<std::size_t>(value) >= choice_names<Enum>.size())
            refuse("{} is not one of {}", static_cast<int>(value), syntax());
        return std::string{choice_names<Enum>[static_cast<std::size_t>(value)]};
    }
};

template <std::ranges::range List>
struct OptionText<List> {
    using T = typename List::value_type;

    static std::string syntax() { return OptionText<T>::syntax() + ",..."; }
    static List parse(std::string_view list) {
        List values;
        for (const std::string_view part : split_list(list))
            values.push_back(OptionText<T>::parse(part));
        return values;
    }
    static std::string print(const List& values) {
        std::string list;
        for (const T& value : values)
            list += (list.empty() ? "" : ",") + OptionText<T>::print(value);
        return list;
    }
};

template <class T>
struct OptionText<std::optional<T>> : OptionText<T> {
    static std::string print(const std::optional<T>& value) { return value ? OptionText<T>::print(*value) : ""; }
};

} // namespace cleat::detail
