// The memory planner: overlays tensors whose lives do not meet.
#pragma once

#include <cstddef>
#include <limits>
#include <span>
#include <vector>

namespace [[gnu::visibility("default")]] cleat {

/// A tensor that is live from step `first` to step `last`, both included.
struct LiveRange {
    std::size_t size = 0;
    std::size_t first = 0;
    std::size_t last = 0;
    std::size_t alignment = 16; ///< A power of two.
};

struct Placement {
    std::size_t blob = 0;
    std::size_t offset = 0;
};

struct MemoryPlan {
    /// One for each range, in the same order.
    std::vector<Placement> placements;
    /// The size of each buffer to allocate: just one, the arena, unless a limit forces more.
    std::vector<std::size_t> blobs;
};

/// Places the largest ranges first, each in the tightest gap that is free for its whole life, and tries other orders if
/// that misses the peak. Where very many ranges are live at once, it places them in the order of time instead.
/// No blob grows past `max_blob_size`; a single range larger than that is an error.
[[nodiscard]] MemoryPlan plan_memory(std::span<const LiveRange> ranges,
                                     std::size_t max_blob_size = std::numeric_limits<std::size_t>::max());

/// The largest total live at any one step, which no plan can beat.
[[nodiscard]] std::size_t peak_live_bytes(std::span<const LiveRange> ranges);

} // namespace cleat
