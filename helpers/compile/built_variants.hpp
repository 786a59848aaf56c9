#pragma once

#include <cleat/variant.hpp>

#include <mutex>
#include <set>

namespace cleat::detail {

/// The members of variant families that a context has built, for any job. A context that may not compile tries these
/// first, which spares it an attempt at each of the others. Thread-safe.
class BuiltVariants {
public:
    /// A member is known by the address of its entry in its family, which is static. Variants alone repeat.
    using Member = const Variant* const*;

    void add(Member member) {
        const std::lock_guard lock{mutex_};
        members_.insert(member);
    }

    [[nodiscard]] bool contains(Member member) const {
        const std::lock_guard lock{mutex_};
        return members_.contains(member);
    }

private:
    mutable std::mutex mutex_;
    std::set<Member> members_;
};

} // namespace cleat::detail
