#pragma once

#include <cleat/declaration.hpp>
#include <cleat/hog.hpp>

namespace [[gnu::visibility("default")]] cleat {

/// As for HogDescriptor and HogDetector. Each size may also be a height and a width for each model in turn, and `bins`
/// a value for each.
struct HogMultiDetectionOptions {
    HogVoting voting = HogVoting::dalal_triggs;
    Dims cell{8, 8};
    Dims block{16, 16};
    Dims block_stride{8, 8};
    Dims bins{9};
    HogNorm norm = HogNorm::l2hys;
    float clip = 0.2F;
    bool gamma = true;
    bool signed_phase = false;
    Dims window{128, 64};
    Dims window_stride{8, 8};
    float threshold = 0;
    std::int64_t capacity = 1024;
    double scale_step = 1.05; ///< 1 scans one level.
    std::int64_t levels = 64; ///< At most.
    /// In sorted order, each detection that is left removes the later ones of its class whose centres are nearer to its
    /// own than `min_distance` pixels.
    bool suppress = false;
    float min_distance = 1;
};

/// Scans u8 `src[H,W]` with `model[0]`, `model[1]`, ..., whose indices are the classes.
///
/// As in OpenCV's detectMultiScale, level i is `src` resized by INTER_LINEAR_EXACT to `round(size / s)`, where s is
/// `scale_step` to the power i. A model scans each level that its window fits in. A box's corner and size are
/// multiplied by s and rounded, ties to even, and then it is cut to the picture. Boxes are not grouped.
struct HogMultiDetection : OperatorByName<HogMultiDetection, HogMultiDetectionOptions>, HogOutputs {
    static constexpr Slot model{"model"};
    static constexpr std::int64_t max_models = 64, max_levels = 256;

    static const Declaration& declaration();
};

} // namespace cleat
