#include <cleat/planner.hpp>

#include "helpers/arithmetic.hpp"
#include "helpers/text.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <optional>
#include <queue>
#include <set>
#include <tuple>

namespace cleat {
namespace {

using detail::refuse;
using detail::round_up;

void check_ranges(std::span<const LiveRange> ranges) {
    // Below this, no sum of sizes and padding can overflow.
    std::size_t room = std::numeric_limits<std::size_t>::max() / 2;
    for (std::size_t i = 0; i < ranges.size(); ++i) {
        const LiveRange& range = ranges[i];
        if (range.last < range.first)
            refuse("planner: range {} ends at step {}, before it starts at {}", i, range.last, range.first);
        if (!std::has_single_bit(range.alignment))
            refuse("planner: range {} needs an alignment that is a power of two, got {}", i, range.alignment);
        if (range.size > room || range.alignment > room - range.size)
            refuse("planner: the sizes overflow at range {}", i);
        room -= range.size + range.alignment;
    }
}

template <class Key>
std::vector<std::size_t> indices_sorted_by(std::size_t count, const Key& key) {
    std::vector<std::pair<decltype(key(count)), std::size_t>> keyed(count);
    for (std::size_t i = 0; i < count; ++i)
        keyed[i] = {key(i), i};
    std::ranges::sort(keyed);
    std::vector<std::size_t> indices(count);
    std::ranges::transform(keyed, indices.begin(), [](const auto& entry) { return entry.second; });
    return indices;
}

/// The ranges in order of their first step, and then largest first. Each meets those that follow it, up to its end.
struct Timeline {
    explicit Timeline(std::span<const LiveRange> ranges)
        : by_start{indices_sorted_by(ranges.size(),
                                     [&](auto i) {
                                         return std::pair{ranges[i].first, ~ranges[i].size};
                                     })},
          position_of(ranges.size()), ends(ranges.size()) {
        std::vector<std::size_t> firsts(ranges.size());
        std::ranges::transform(by_start, firsts.begin(), [&](std::size_t i) { return ranges[i].first; });
        for (std::size_t position = 0; position < by_start.size(); ++position) {
            position_of[by_start[position]] = position;
            const auto end = std::ranges::upper_bound(firsts, ranges[by_start[position]].last);
            ends[position] = static_cast<std::size_t>(end - firsts.begin());
            interferences += ends[position] - position - 1;
        }
    }

    std::vector<std::size_t> by_start, position_of, ends;
    /// The pairs of ranges that are live at once.
    std::size_t interferences = 0;
};

/// For each position in a timeline, all those that it meets.
class InterferenceGraph {
public:
    explicit InterferenceGraph(const Timeline& timeline) : timeline_{timeline} {
        earlier_.reserve(timeline.interferences);
        std::vector<std::size_t> live;
        for (std::size_t position = 0; position < timeline.ends.size(); ++position) {
            std::erase_if(live, [&](std::size_t other) { return timeline.ends[other] <= position; });
            earlier_.insert(earlier_.end(), live.begin(), live.end());
            bounds_.push_back(earlier_.size());
            live.push_back(position);
        }
    }

    template <class Visit>
    void for_each(std::size_t position, const Visit& visit) const {
        for (std::size_t i = bounds_[position]; i < bounds_[position + 1]; ++i)
            visit(earlier_[i]);
        for (std::size_t later = position + 1; later < timeline_.ends[position]; ++later)
            visit(later);
    }

private:
    const Timeline& timeline_;
    std::vector<std::size_t> earlier_;
    std::vector<std::size_t> bounds_{0};
};

struct Extent {
    std::size_t blob, begin, end;
    auto operator<=>(const Extent&) const = default;
};

/// The tightest gap between the sorted extents that are `taken`; else the top of the first blob that may grow enough.
std::optional<Placement> best_fit(const LiveRange& range, const std::vector<Extent>& taken, std::size_t blobs,
                                  std::size_t max_blob_size) {
    std::optional<Placement> best;
    std::size_t best_gap = std::numeric_limits<std::size_t>::max();
    auto next = taken.begin();
    for (std::size_t blob = 0; blob < blobs; ++blob) {
        std::size_t offset = 0;
        for (; next != taken.end() && next->blob == blob; ++next) {
            if (offset + range.size <= next->begin && next->begin - offset < best_gap) {
                best = {blob, offset};
                best_gap = next->begin - offset;
            }
            offset = std::max(offset, round_up(next->end, range.alignment));
        }
        if (!best && offset + range.size <= max_blob_size)
            best = {blob, offset};
    }
    return best;
}

void assign_placement(MemoryPlan& plan, std::size_t index, Placement place, std::size_t size) {
    plan.blobs.resize(std::max(plan.blobs.size(), place.blob + 1));
    plan.blobs[place.blob] = std::max(plan.blobs[place.blob], place.offset + size);
    plan.placements[index] = place;
}

/// A range's place depends only on the neighbours that come before it in `order`. So this goes along the timeline and
/// places those first, which gives the same plan and stays in the cache. Its time grows with the number of
/// interferences.
MemoryPlan place_in_order(std::span<const LiveRange> ranges, const Timeline& timeline,
                          const InterferenceGraph& neighbours, const std::vector<std::size_t>& order,
                          std::size_t max_blob_size) {
    std::vector<std::size_t> turn_of(ranges.size());
    for (std::size_t turn = 0; turn < order.size(); ++turn)
        turn_of[timeline.position_of[order[turn]]] = turn;

    MemoryPlan plan{.placements = std::vector<Placement>(ranges.size()), .blobs = {}};
    std::vector<std::optional<Extent>> placed(ranges.size());
    std::vector<Extent> taken;
    taken.reserve(ranges.size());
    std::vector<std::size_t> pending(ranges.size());
    std::iota(pending.rbegin(), pending.rend(), 0);
    while (!pending.empty()) {
        const std::size_t position = pending.back();
        if (placed[position]) {
            pending.pop_back();
            continue;
        }
        taken.clear();
        neighbours.for_each(position, [&](std::size_t other) {
            if (turn_of[other] < turn_of[position])
                placed[other] ? taken.push_back(*placed[other]) : pending.push_back(other);
        });
        if (pending.back() != position)
            continue;
        std::ranges::sort(taken);

        const std::size_t index = timeline.by_start[position];
        const Placement place =
            best_fit(ranges[index], taken, plan.blobs.size(), max_blob_size).value_or(Placement{plan.blobs.size(), 0});
        assign_placement(plan, index, place, ranges[index].size);
        placed[position] = {place.blob, place.offset, place.offset + ranges[index].size};
    }
    return plan;
}

/// A heap: the gaps that are free at one moment, by address and by size.
class FreeList {
public:
    explicit FreeList(std::size_t max_blob_size) : max_blob_size_{max_blob_size} {}

    /// The range and the padding before it, from the tightest gap or else from a new blob.
    Extent take(const LiveRange& range) {
        auto tightest = by_size_.lower_bound({range.size, {}});
        if (tightest != by_size_.end() &&
            round_up(tightest->second.begin, range.alignment) + range.size > tightest->second.end)
            tightest = by_size_.lower_bound({range.size + range.alignment - 1, {}});
        const Extent gap = tightest != by_size_.end() ? tightest->second : Extent{blobs_++, 0, max_blob_size_};
        const std::size_t end = round_up(gap.begin, range.alignment) + range.size;
        remove(gap);
        add({gap.blob, end, gap.end});
        return {gap.blob, gap.begin, end};
    }

    void give_back(Extent freed) {
        if (const auto next = by_address_.lower_bound(freed);
            next != by_address_.end() && next->blob == freed.blob && next->begin == freed.end)
            freed.end = remove(*next).end;
        if (const auto previous = std::reverse_iterator{by_address_.lower_bound(freed)};
            previous != by_address_.rend() && previous->blob == freed.blob && previous->end == freed.begin)
            freed.begin = remove(*previous).begin;
        add(freed);
    }

private:
    void add(Extent gap) {
        if (gap.begin == gap.end)
            return;
        by_address_.insert(gap);
        by_size_.emplace(gap.end - gap.begin, gap);
    }
    Extent remove(Extent gap) {
        by_address_.erase(gap);
        by_size_.erase({gap.end - gap.begin, gap});
        return gap;
    }

    std::size_t max_blob_size_;
    std::size_t blobs_ = 0;
    std::set<Extent> by_address_;
    std::set<std::pair<std::size_t, Extent>> by_size_;
};

/// Allocates and frees as a run would. Its time does not depend on how many ranges are live, and the more of them
/// there are, the better its gaps fit.
MemoryPlan place_linear_scan(std::span<const LiveRange> ranges, const Timeline& timeline, std::size_t max_blob_size) {
    MemoryPlan plan{.placements = std::vector<Placement>(ranges.size()), .blobs = {0}};
    FreeList gaps{max_blob_size};
    using Held = std::pair<std::size_t, Extent>; // Until that step.
    std::priority_queue<Held, std::vector<Held>, std::greater<>> held;
    for (const std::size_t index : timeline.by_start) {
        const LiveRange& range = ranges[index];
        for (; !held.empty() && held.top().first < range.first; held.pop())
            gaps.give_back(held.top().second);
        if (range.size == 0)
            continue;
        const Extent taken = gaps.take(range);
        held.emplace(range.last, taken);
        assign_placement(plan, index, {taken.blob, taken.end - range.size}, range.size);
    }
    return plan;
}

std::size_t total_size(const MemoryPlan& plan) { return std::reduce(plan.blobs.begin(), plan.blobs.end()); }

} // namespace

MemoryPlan plan_memory(std::span<const LiveRange> ranges, std::size_t max_blob_size) {
    const std::size_t peak = peak_live_bytes(ranges);
    for (std::size_t i = 0; i < ranges.size(); ++i)
        if (ranges[i].size > max_blob_size)
            refuse("planner: range {} takes {} bytes, but a blob may take only {}", i, ranges[i].size, max_blob_size);

    // Past so many pairs that are live at once, placing by size would turn quadratic.
    constexpr std::size_t max_interferences = std::size_t{1} << 20, more_for_each_range = 32;
    const Timeline timeline{ranges};
    if (timeline.interferences > max_interferences + more_for_each_range * ranges.size())
        return place_linear_scan(ranges, timeline, max_blob_size);

    const InterferenceGraph neighbours{timeline};
    const std::size_t goal = peak + peak / 100;
    const auto largest = [&](std::size_t i) { return std::pair{~ranges[i].size, ranges[i].first}; };
    MemoryPlan best =
        place_in_order(ranges, timeline, neighbours, indices_sorted_by(ranges.size(), largest), max_blob_size);

    if (2 * timeline.interferences == ranges.size() * (ranges.size() - 1))
        return best; // All are live at once, so only padding keeps them from the goal.

    // Largest first can strand a long life above a large, brief one. So start again from the longest lives, and each
    // time move whatever stuck out past the goal halfway to the front; all the way can go round in circles. The limits
    // keep large graphs quick.
    constexpr std::size_t max_tries = 64;
    constexpr std::size_t max_placements = 16384;
    const auto longest = [&](std::size_t i) { return ~(ranges[i].last - ranges[i].first); };
    std::vector<std::size_t> order = indices_sorted_by(ranges.size(), longest);
    const auto may_try = [&](std::size_t tries) {
        return tries <= max_tries && tries * ranges.size() <= max_placements &&
               tries * timeline.interferences <= max_interferences;
    };
    for (std::size_t tries = 1; total_size(best) > goal && may_try(tries); ++tries) {
        const MemoryPlan plan = place_in_order(ranges, timeline, neighbours, order, max_blob_size);
        if (total_size(plan) < total_size(best))
            best = plan;
        for (auto place = order.begin(); place != order.end(); ++place)
            if (plan.placements[*place].offset + ranges[*place].size > goal)
                std::rotate(order.begin() + (place - order.begin()) / 2, place, place + 1);
    }
    return best;
}

std::size_t peak_live_bytes(std::span<const LiveRange> ranges) {
    check_ranges(ranges);
    enum class Change { birth, death }; // Within a step, births come first.
    std::vector<std::tuple<std::size_t, Change, std::size_t>> changes;
    for (const LiveRange& range : ranges) {
        changes.emplace_back(range.first, Change::birth, range.size);
        changes.emplace_back(range.last, Change::death, range.size);
    }
    std::ranges::sort(changes);

    std::size_t live = 0;
    std::size_t peak = 0;
    for (const auto& [step, change, size] : changes) {
        live = change == Change::birth ? live + size : live - size;
        peak = std::max(peak, live);
    }
    return peak;
}

} // namespace cleat
