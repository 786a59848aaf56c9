// What the HOG operators share. Sizes are in pixels: a height and a width, or one value for both.
#pragma once

#include <cleat/slot.hpp>

#include <cstdint>

namespace [[gnu::visibility("default")]] cleat {

enum class HogVoting {
    /// OpenCV's, so that its trained models work as they are. A pixel votes into the nearest cells of each block, under
    /// a Gaussian. A block is `[cell x, cell y, bin]`, a model `[block x, block y, n]`, and a hit is a score at or
    /// above the threshold.
    dalal_triggs,
    /// Arm Compute Library's. A pixel votes into its own cell, with HogGradient's integers and no gamma. A block is
    /// `[cell y, cell x, bin]`, a model `[block y, block x, n]`, and a hit is a score above the threshold.
    cell,
};

/// Of a block `v` with `n` values.
enum class HogNorm {
    l2hys, ///< u / (|u| + 0.001), where u is the result of l2, cut off at `clip`
    l2,    ///< v / (|v| + 0.1 n)
    l1,    ///< v / (sqrt(sum(v)) + 0.1 n)
};

struct HogLimits {
    static constexpr std::int64_t max_bins = 48;
    /// Of a block's side.
    static constexpr std::int64_t max_block = 128;
    /// Of a side of the picture that a detector scans.
    static constexpr std::int64_t max_side = 65535;
};

/// The outputs of both detectors.
///
/// `detections` is f32 `[capacity,6]`: x, y, width, height, class and score. Its rows are sorted by class, then by
/// score from the highest, then by y, x, height and width; rows that are left over are 0. `count`, s32 `[1]`, is the
/// number of detections, even if only the first `capacity` fit.
struct HogOutputs {
    static constexpr Slot detections{"detections"}, count{"count"};
};

} // namespace cleat
