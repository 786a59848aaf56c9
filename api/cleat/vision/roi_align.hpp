#pragma once

#include <cleat/declaration.hpp>
#include <cleat/nn/pool2d.hpp>

namespace [[gnu::visibility("default")]] cleat {

struct RoiAlignOptions {
    /// `avg`, or `max`, which as in ONNX is the greatest weighted corner of any sample.
    PoolKind mode = PoolKind::avg;
    std::int64_t output_height = 1;
    std::int64_t output_width = 1;
    std::int64_t sampling_ratio = 0; ///< Samples along each side of a bin. 0: one for each pixel.
    float spatial_scale = 1;
    bool aligned =
        true; ///< ONNX's `half_pixel`. Otherwise a region is not moved by half a pixel, and has at least one.
};

struct RoiAlignSlots {
    static constexpr Slot rois{"rois"};
};

/// ONNX's RoiAlign: pools each of `rois[R,4]`, which is x1, y1, x2, y2 in picture `indices[R]` of `src[N,C,H,W]`, into
/// `dst[R,C,OH,OW]`. An index out of range is an error, which the optional `status` reports, and gives zeros.
struct RoiAlign : RoiAlignSlots,
                  OperatorType<RoiAlign, RoiAlignOptions, Slot::src, RoiAlignSlots::rois, Slot::indices> {
    static const Declaration& declaration();
};

} // namespace cleat
