#include <cleat/planner.hpp>

#include "c/status.hpp"

#include <algorithm>
#include <cstdint>

using namespace cleat;
using namespace cleat::c;

cleat_status* cleat_plan_memory(const cleat_live_range* ranges, size_t count, size_t max_blob_size,
                                cleat_placement* placements, size_t* blob_sizes, size_t* blob_count) {
    return produce(blob_count, [&] {
        const std::span places = read_array(placements, count, "the array of placements");
        const std::span sizes = read_array(blob_sizes, count, "the array of blob sizes");
        std::vector<LiveRange> lives;
        for (const auto& [size, first, last, alignment] : read_array(ranges, count, "the array of ranges"))
            lives.push_back({size, first, last, alignment != 0 ? alignment : LiveRange{}.alignment});

        const MemoryPlan plan = plan_memory(lives, max_blob_size != 0 ? max_blob_size : SIZE_MAX);
        std::ranges::transform(plan.placements, places.begin(), [](const Placement& place) {
            return cleat_placement{place.blob, place.offset};
        });
        std::ranges::copy(plan.blobs, sizes.begin());
        return plan.blobs.size();
    });
}
