#pragma once

#include <cleat/context.hpp>

#include <string>

namespace cleat::detail {

/// What a Context's tuning says of one call.
struct TunedChoice {
    /// `context` has a tuning.
    static TunedChoice find(const Context& context, const std::string& signature);

    /// As the file spells it, so it may be any text. Empty if there is no entry.
    std::string variant{};
    /// For `describe`: why there is none.
    std::string absence{};
};

} // namespace cleat::detail
