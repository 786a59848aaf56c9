#pragma once

#include <cleat/declaration.hpp>

#include <optional>

namespace [[gnu::visibility("default")]] cleat {

struct NonMaxSuppressionOptions {
    std::int64_t max_output_boxes_per_class = 0;
    float iou_threshold = 0;
    std::optional<float> score_threshold{};
    bool center_point_box = false;          ///< A box is its centre and its size, and not two opposite corners.
    std::optional<std::int64_t> capacity{}; ///< By default, room for all that could be kept.
};

/// ONNX's NonMaxSuppression of `boxes[B,N,4]` by `scores[B,C,N]`. Each row of the s64 `dst[capacity,3]` is a picture, a
/// class and a box, sorted by the first two and by falling score; zeros follow. The s32 `count[1]` is the number of
/// boxes kept, even past the capacity.
struct NonMaxSuppression : OperatorByName<NonMaxSuppression, NonMaxSuppressionOptions> {
    static constexpr Slot boxes{"boxes"}, scores{"scores"}, count{"count"};

    static const Declaration& declaration();
};

} // namespace cleat
