#pragma once

#include <cleat/error.hpp>

#include <array>
#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

namespace [[gnu::visibility("default")]] cleat {

/// The name under which an operator asks for a tensor. It holds its text by value, so it is cheap to copy and compare.
class Slot {
public:
    static constexpr std::size_t max_length = 16;

    constexpr Slot() = default;
    constexpr explicit Slot(std::string_view name) {
        if (name.size() > max_length)
            throw Error{ErrorCode::invalid_argument, "slot '" + std::string{name} + "' is longer than 16 characters"};
        for (std::size_t i = 0; i < name.size(); ++i)
            text_[i] = name[i];
    }

    /// A view into this object.
    [[nodiscard]] constexpr std::string_view name() const noexcept {
        const std::string_view padded{text_.data(), text_.size()};
        return padded.substr(0, padded.find('\0'));
    }
    /// A numbered slot: `Slot::src[2]` is `src2`.
    [[nodiscard]] Slot operator[](std::size_t index) const { return Slot{std::string{name()} + std::to_string(index)}; }

    /// As views, since those of a fixed length compare without a call.
    constexpr bool operator==(const Slot& other) const noexcept {
        return std::string_view{text_.data(), max_length} == std::string_view{other.text_.data(), max_length};
    }

    // The usual names. An operator's header declares any others that it has.
    static const Slot src, dst, a, b, c, weights, recurrence, scale, bias, residual, indices, positions, status;

private:
    std::array<char, max_length> text_{};
};

inline constexpr Slot Slot::src{"src"}, Slot::dst{"dst"}, Slot::a{"a"}, Slot::b{"b"}, Slot::c{"c"},
    Slot::weights{"weights"}, Slot::recurrence{"recurrence"}, Slot::scale{"scale"}, Slot::bias{"bias"},
    Slot::residual{"residual"}, Slot::indices{"indices"}, Slot::positions{"positions"}, Slot::status{"status"};

[[nodiscard]] inline std::string to_string(Slot slot) { return std::string{slot.name()}; }

} // namespace cleat

template <>
struct std::hash<cleat::Slot> {
    std::size_t operator()(const cleat::Slot& slot) const noexcept { return hash<string_view>{}(slot.name()); }
};
