#include <cleat/planner.hpp>

#include "helpers/arithmetic.hpp"
#include "helpers/text.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <optional>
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
    std::vector<std::size_t> indices(count);
    std::iota(indices.begin(), indices.end(), 0);
    std::ranges::stable_sort(indices, [&](std::size_t left, std::size_t right) { return key(left) < key(right); });
    return indices;
}

/// The ranges placed so far, searchable by time: a binary tree over all ranges in order of their first step, whose
/// nodes hold the latest last step placed beneath them.
class Timeline {
public:
    explicit Timeline(std::span<const LiveRange> ranges)
        : ranges_{ranges}, by_start_{indices_sorted_by(ranges.size(), [&](auto i) { return ranges[i].first; })},
          leaves_{std::bit_ceil(ranges.size())}, leaf_of_(ranges.size()), latest_(2 * leaves_) {
        for (std::size_t position = 0; position < by_start_.size(); ++position)
            leaf_of_[by_start_[position]] = leaves_ + position;
    }

    void insert(std::size_t index) {
        for (std::size_t node = leaf_of_[index]; node > 0; node /= 2)
            latest_[node] = std::max(latest_[node].value_or(0), ranges_[index].last);
    }

    template <class Visit>
    void for_each_meeting(const LiveRange& range, const Visit& visit) const {
        descend(1, 0, leaves_, range, visit);
    }

private:
    template <class Visit>
    void descend(std::size_t node, std::size_t begin, std::size_t count, const LiveRange& range,
                 const Visit& visit) const {
        if (latest_[node] < range.first || ranges_[by_start_[begin]].first > range.last)
            return;
        if (count == 1)
            return visit(by_start_[begin]);
        descend(2 * node, begin, count / 2, range, visit);
        descend(2 * node + 1, begin + count / 2, count / 2, range, visit);
    }

    std::span<const LiveRange> ranges_;
    std::vector<std::size_t> by_start_;
    std::size_t leaves_;
    std::vector<std::size_t> leaf_of_;
    std::vector<std::optional<std::size_t>> latest_;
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

MemoryPlan place_in_order(std::span<const LiveRange> ranges, const std::vector<std::size_t>& order,
                          std::size_t max_blob_size) {
    MemoryPlan plan{.placements = std::vector<Placement>(ranges.size()), .blobs = {}};
    Timeline placed{ranges};
    std::vector<Extent> taken;

    for (const std::size_t index : order) {
        const LiveRange& range = ranges[index];
        if (range.size > max_blob_size)
            refuse("planner: range {} takes {} bytes, but a blob may take only {}", index, range.size, max_blob_size);

        taken.clear();
        placed.for_each_meeting(range, [&](std::size_t other) {
            const auto [blob, offset] = plan.placements[other];
            taken.push_back({blob, offset, offset + ranges[other].size});
        });
        std::ranges::sort(taken);

        const Placement place =
            best_fit(range, taken, plan.blobs.size(), max_blob_size).value_or(Placement{plan.blobs.size(), 0});
        plan.blobs.resize(std::max(plan.blobs.size(), place.blob + 1));
        plan.blobs[place.blob] = std::max(plan.blobs[place.blob], place.offset + range.size);
        plan.placements[index] = place;
        placed.insert(index);
    }
    return plan;
}

std::size_t total_size(const MemoryPlan& plan) { return std::reduce(plan.blobs.begin(), plan.blobs.end()); }

} // namespace

MemoryPlan plan_memory(std::span<const LiveRange> ranges, std::size_t max_blob_size) {
    const std::size_t peak = peak_live_bytes(ranges);
    const std::size_t goal = peak + peak / 100;
    const auto largest = [&](std::size_t i) { return std::pair{~ranges[i].size, ranges[i].first}; };
    MemoryPlan best = place_in_order(ranges, indices_sorted_by(ranges.size(), largest), max_blob_size);

    // Largest first can strand a long life above a large, brief one. So start again from the longest lives, and each
    // time move whatever stuck out past the goal halfway to the front; all the way can go round in circles. The limit
    // on placements keeps large graphs quick.
    constexpr std::size_t most_tries = 64;
    constexpr std::size_t most_placements = 16384;
    const auto longest = [&](std::size_t i) { return ~(ranges[i].last - ranges[i].first); };
    std::vector<std::size_t> order = indices_sorted_by(ranges.size(), longest);
    for (std::size_t tries = 1;
         total_size(best) > goal && tries <= std::min(most_tries, most_placements / ranges.size()); ++tries) {
        const MemoryPlan plan = place_in_order(ranges, order, max_blob_size);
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
