// Timed calls take turns with several sets of operands, or a small row would measure the cache.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

namespace cleat::bench {

/// A cache does not evict in strict order, so the sets must outweigh it several times.
inline constexpr std::size_t caches_per_lap = 3;
/// Only a row of a few kilobytes would need more, and its line says that it ran in the cache.
inline constexpr std::size_t most_sets = 4096;

[[nodiscard]] constexpr std::size_t sets_needed(std::size_t cache_bytes, std::size_t set_bytes) {
    return caches_per_lap * cache_bytes / std::max<std::size_t>(set_bytes, 1) + 1;
}

template <class Set>
class Rotation {
public:
    template <class Make>
    Rotation(std::size_t count, const Make& make) {
        while (sets_.size() < count)
            sets_.push_back(make());
    }

    [[nodiscard]] const Set& front() const { return sets_.front(); }
    [[nodiscard]] Set& next() { return sets_[turns_++ % sets_.size()]; }
    /// Those that have had a turn: a slow row is timed in less than a lap.
    [[nodiscard]] std::span<const Set> used() const { return {sets_.data(), std::min(turns_, sets_.size())}; }

private:
    std::vector<Set> sets_;
    std::size_t turns_ = 0;
};

} // namespace cleat::bench
