#pragma once

#include <cleat/context.hpp>

#include <string>
#include <string_view>

namespace cleat::detail {

/// What a Context's tuning says of one call.
struct TunedChoice {
    /// `context` has a tuning.
    static TunedChoice find(const Context& context, const std::string& signature);

    /// The context in which to configure `op`: one that has its exclusions for `excludes`, whoever selects for it.
    static Context narrowed(const Context& context, std::string_view op);
    static bool excludes(const Context& narrowed, std::string_view variant);
    static constexpr std::string_view exclusion_reason = "the tuning excludes it";

    /// As the file spells it, so it may be any text. Empty if there is no entry.
    std::string variant{};
    /// For `describe`: why there is none.
    std::string absence{};
};

} // namespace cleat::detail
