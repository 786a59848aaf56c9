#include "random/random.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"

#include <cleat/memory.hpp>
#include <cleat/planner.hpp>

#include <algorithm>

namespace cleat::test::planner_test {
namespace {

constexpr std::size_t last_step = 30;

std::vector<LiveRange> random_ranges(Random& random) {
    const auto between = [&](std::size_t low, std::size_t high) -> std::size_t { return random.between(low, high); };
    std::vector<LiveRange> ranges(between(1, 60));
    for (LiveRange& range : ranges) {
        range.size = between(0, between(0, 1) ? 100 : 5000);
        range.first = between(0, last_step);
        range.last = between(range.first, between(range.first, last_step));
        range.alignment = std::size_t{1} << between(0, 8);
    }
    return ranges;
}

std::size_t peak_by_counting(const std::vector<LiveRange>& ranges) {
    std::array<std::size_t, last_step + 1> live{};
    for (const LiveRange& range : ranges)
        for (std::size_t step = range.first; step <= range.last; ++step)
            live.at(step) += range.size;
    return std::ranges::max(live);
}

void check_sound(const std::vector<LiveRange>& ranges, const MemoryPlan& plan) {
    REQUIRE(plan.placements.size() == ranges.size());
    int collisions = 0, misplaced = 0;
    for (std::size_t i = 0; i < ranges.size(); ++i) {
        const auto [blob, offset] = plan.placements[i];
        misplaced += offset % ranges[i].alignment != 0 || offset + ranges[i].size > plan.blobs.at(blob);
        for (std::size_t j = 0; j < i; ++j) {
            const Placement& other = plan.placements[j];
            const bool same_time = ranges[i].first <= ranges[j].last && ranges[j].first <= ranges[i].last;
            const bool same_bytes =
                std::max(offset, other.offset) < std::min(offset + ranges[i].size, other.offset + ranges[j].size);
            collisions += same_time && same_bytes && blob == other.blob;
        }
    }
    CHECK(misplaced == 0);
    CHECK(collisions == 0);
}

TEST_CASE("the planner reaches the peak where largest first does not", "[planner]") {
    // Placing both brief ranges at offset 0 would stack the other two above them, in 13 units.
    const std::vector<LiveRange> ranges{{5 << 10, 0, 0}, {4 << 10, 0, 1}, {4 << 10, 1, 2}, {5 << 10, 2, 2}};
    const MemoryPlan plan = plan_memory(ranges);
    check_sound(ranges, plan);
    CHECK(plan.blobs == std::vector<std::size_t>{9 << 10});
}

TEST_CASE("the planner never overlaps live tensors", "[planner]") {
    for (int round = 0; round < 300 * effort(); ++round) {
        INFO("seed " << seed() << ", round " << round);
        Random random{"planner", static_cast<std::uint64_t>(round)};
        const std::vector<LiveRange> ranges = random_ranges(random);
        CHECK(peak_live_bytes(ranges) == peak_by_counting(ranges));

        const MemoryPlan arena = plan_memory(ranges);
        CHECK(arena.blobs.size() == 1);
        check_sound(ranges, arena);

        const std::size_t limit = random.between(5000, 12000);
        const MemoryPlan blobs = plan_memory(ranges, limit);
        CHECK(std::ranges::max(blobs.blobs) <= limit);
        check_sound(ranges, blobs);
    }
}

TEST_CASE("the planner overlays thousands of tensors that are live at once", "[planner]") {
    INFO("seed " << seed());
    Random random{"crowded planner", 0};
    std::vector<LiveRange> ranges;
    while (ranges.size() < 4000)
        std::ranges::copy(random_ranges(random), std::back_inserter(ranges));

    const MemoryPlan arena = plan_memory(ranges);
    REQUIRE(arena.blobs.size() == 1);
    CHECK(arena.blobs[0] < peak_by_counting(ranges) * 5 / 4);
    check_sound(ranges, arena);

    const std::size_t limit = random.between(5000, 120000);
    const MemoryPlan blobs = plan_memory(ranges, limit);
    CHECK(std::ranges::max(blobs.blobs) <= limit);
    check_sound(ranges, blobs);
}

TEST_CASE("a tensor that is written and never read still gets its own bytes", "[planner]") {
    const std::vector<LiveRange> ranges{{256, 0, 2}, {256, 1, 1}, {256, 1, 2}};
    const MemoryPlan plan = plan_memory(ranges);
    check_sound(ranges, plan);
    CHECK(plan.blobs == std::vector<std::size_t>{768});
}

TEST_CASE("a chain needs two of its tensors at a time", "[planner]") {
    std::vector<LiveRange> chain;
    for (std::size_t step = 0; step < 20; ++step)
        chain.push_back({1024, step, step + 1});
    CHECK(plan_memory(chain).blobs == std::vector<std::size_t>{2048});
    CHECK(plan_memory(chain, 1500).blobs == std::vector<std::size_t>{1024, 1024});
}

TEST_CASE("the planner takes the tightest gap", "[planner]") {
    // Once the first and third have died, they leave gaps of 512 and 256 bytes.
    const std::vector<LiveRange> ranges{{512, 0, 0}, {384, 0, 1}, {256, 0, 0}, {192, 0, 1}, {128, 1, 1}};
    const MemoryPlan plan = plan_memory(ranges);
    CHECK(plan.placements[4].offset == plan.placements[2].offset);
}

TEST_CASE("the planner counts in 64 bits and refuses the impossible", "[planner]") {
    constexpr std::size_t huge = std::size_t{3} << 30;
    const auto plan = [](std::vector<LiveRange> ranges, std::size_t limit = SIZE_MAX) {
        return plan_memory(ranges, limit);
    };
    CHECK(plan({{huge, 0, 1}, {huge, 1, 2}}).blobs == std::vector{2 * huge});
    CHECK(plan({}).placements.empty());
    check_refused(ErrorCode::invalid_argument, {"1001", "1000"}, [&] { plan({{1001, 0, 0}}, 1000); });
    check_refused(ErrorCode::invalid_argument, {"alignment"}, [&] { plan({{16, 0, 0, 24}}); });
    check_refused(ErrorCode::invalid_argument, {}, [&] { plan({{16, 2, 1}}); });
}

TEST_CASE("total_size aligns the slots of one lifetime", "[planner]") {
    using enum MemoryLifetime;
    const MemoryRequirements slots{
        {Slot::a, Temporary, 10, 16}, {Slot::b, Persistent, 7, 4}, {Slot::c, Temporary, 5, 64}};
    CHECK(total_size(slots, Temporary) == 69);
    CHECK(total_size(slots, Persistent) == 7);
    CHECK(total_size(slots, Prepare) == 0);
}

} // namespace
} // namespace cleat::test::planner_test
