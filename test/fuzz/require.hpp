#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace cleat::fuzz {

/// No parser throws a `logic_error`, so no target takes a broken property for a refusal.
inline void require(bool holds, std::string_view property, std::string_view detail = "") {
    if (!holds)
        throw std::logic_error{"it must hold that " + std::string{property} + ". " + std::string{detail}};
}

} // namespace cleat::fuzz
