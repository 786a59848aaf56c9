#include <cleat/index/non_max_suppression.hpp>

#include "helpers/declaration/definition.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/index/selection.hpp"
#include "kernels/index/sort.hpp"
#include "operators/checks.hpp"

#include <algorithm>

#include <cmath>

namespace cleat {

using namespace detail;

namespace {

std::int64_t most_kept(const TensorInfo& scores, const NonMaxSuppressionOptions& options) {
    return std::clamp<std::int64_t>(options.max_output_boxes_per_class, 0, scores.shape[2]);
}

Operands infer_non_max_suppression(const Operands& operands, const NonMaxSuppressionOptions& options) {
    const TensorInfo& scores = with_rank(operands, NonMaxSuppression::scores, 3, "[B,C,N]");
    check_shape(operands, NonMaxSuppression::boxes, {scores.shape[0], scores.shape[2], 4});
    for (const Slot slot : {NonMaxSuppression::boxes, NonMaxSuppression::scores})
        common_float_type({{slot, operands.at(slot)}}, slot);
    if (!(options.iou_threshold >= 0 && options.iou_threshold <= 1))
        refuse("iou_threshold must be from 0 to 1, got {}", options.iou_threshold);
    if (std::isnan(options.score_threshold.value_or(0)))
        refuse("score_threshold must be a number");
    check_sortable(scores, "scores");
    const TensorInfo kept{{scores.shape[0], scores.shape[1], most_kept(scores, options), 4}, DataType::f32};
    check_descriptor(kept, "the boxes that max_output_boxes_per_class keeps", true);
    const std::int64_t capacity = options.capacity.value_or(kept.elements() / 4);
    check_range("capacity", capacity, 0, max_elements / 3);
    return {{Slot::dst, {{capacity, 3}, DataType::s64}}, {NonMaxSuppression::count, {{1}, DataType::s32}}};
}

void build_non_max_suppression(Builder& builder, const NonMaxSuppressionOptions& options) {
    const TensorInfo scores = builder.operand(NonMaxSuppression::scores).info;
    if (const std::int64_t most = most_kept(scores, options); most > 0 && scores.elements() > 0)
        return launch_suppression(builder, options, most);
    launch_zeros(builder, {builder.operand(Slot::dst), builder.operand(NonMaxSuppression::count)});
}

} // namespace

const Declaration& NonMaxSuppression::declaration() {
    static const Defined<Options> non_max_suppression{{
        .name = "non_max_suppression",
        .summary = "Keeps the boxes that overlap no better one of their class",
        .types = "f32, f16 or bf16, in any mix.",
        .workspace = "As for top_k, and the boxes that are kept.",
        .limits = "Of equal scores the earlier box comes first. A work-group takes each class of each picture.",
        .inputs = {{boxes, "[B,N,4]"}, {scores, "[B,C,N]"}},
        .outputs = {{Slot::dst,
                     "s64 [capacity,3]: picture, class and box, by falling score in each class, and then zeros"},
                    {count, "s32 [1]: their number, even past capacity"}},
        .options = {{"max_output_boxes_per_class", &Options::max_output_boxes_per_class, "in each picture"},
                    {"iou_threshold", &Options::iou_threshold, "a greater intersection over union suppresses a box"},
                    {"score_threshold", &Options::score_threshold, "only greater scores count; if left out, all"},
                    {"center_point_box", &Options::center_point_box,
                     "a box is its centre and size, and not two opposite corners"},
                    {"capacity", &Options::capacity, "if left out, room for all that could be kept"}},
        .infer = infer_non_max_suppression,
        .build = build_non_max_suppression,
    }};
    return non_max_suppression;
}

} // namespace cleat
