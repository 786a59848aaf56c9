#pragma once

#include <cleat/operator.hpp>

#include <cstddef>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>

namespace [[gnu::visibility("default")]] cleat {

namespace detail {
struct TunedChoice;
}

/// The variants to take for particular calls on particular devices, as `cleat tune` finds them. A call is an operator
/// with its descriptors and options. Also those to avoid in all calls of an operator, as `cleat check` finds them.
///
///     const Context tuned = context.with_tuning(Tuning::load("tuning.json"));
class Tuning {
public:
    /// The most that the text of one may hold.
    static constexpr std::size_t max_bytes = std::size_t{4} << 20;

    /// Throws for text that is damaged, or in the format of a later release.
    [[nodiscard]] static Tuning parse(std::string_view json);
    /// The same from a file, which errors name.
    [[nodiscard]] static Tuning load(const std::filesystem::path& file);
    /// What `parse` reads. Entries that this release or this machine has no use for are kept.
    [[nodiscard]] std::string to_json() const;

    /// Makes the variant that was forced on `op` the choice for its call on its device.
    void record(const Operator& op);
    /// Leaves that call on that device to the built-in rule again. `op` has a forced variant or a tuning.
    void forget(const Operator& op);
    /// Keeps every call of the operator named `op` on that device from taking `variant`, unless it is forced.
    void exclude(const Context& context, std::string_view op, std::string_view variant);

    /// The number of entries. Exclusions do not count.
    [[nodiscard]] std::size_t size() const noexcept;
    bool operator==(const Tuning&) const = default;

private:
    friend struct detail::TunedChoice;
    /// By call, then by device.
    std::map<std::string, std::map<std::string, std::string>> variants_;
    /// By operator and device.
    std::map<std::pair<std::string, std::string>, std::set<std::string, std::less<>>> exclusions_;
};

} // namespace cleat
