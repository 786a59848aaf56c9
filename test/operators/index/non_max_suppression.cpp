#include "support/suite.hpp"

#include <cleat/index/non_max_suppression.hpp>

#include <algorithm>
#include <array>
#include <numeric>

namespace cleat::test::non_max_suppression_test {
namespace {

using Box = std::array<float, 4>;

Box box_at(const HostTensor& boxes, std::int64_t picture, std::int64_t index, bool is_centred) {
    const auto at = [&](int field) { return static_cast<float>(boxes(picture, index, field)); };
    if (is_centred)
        return {at(0) - at(2) / 2, at(1) - at(3) / 2, at(0) + at(2) / 2, at(1) + at(3) / 2};
    return {std::min(at(0), at(2)), std::min(at(1), at(3)), std::max(at(0), at(2)), std::max(at(1), at(3))};
}

/// In f32, whose rounding decides between boxes at the threshold.
float intersection_over_union(const Box& a, const Box& b) {
    const auto area = [](const Box& box) { return std::max(box[2] - box[0], 0.0F) * std::max(box[3] - box[1], 0.0F); };
    const float common = area({std::max(a[0], b[0]), std::max(a[1], b[1]), std::min(a[2], b[2]), std::min(a[3], b[3])});
    return common / (area(a) + area(b) - common);
}

Expectations reference(const Problem& problem) {
    const auto& options = problem.options<NonMaxSuppressionOptions>();
    const HostTensor& scores = problem[NonMaxSuppression::scores];
    const std::int64_t most = std::clamp<std::int64_t>(options.max_output_boxes_per_class, 0, scores.shape[2]);
    std::vector<Real> rows;
    for_each_index({scores.shape[0], scores.shape[1]}, [&](const Dims& line) {
        const auto score = [&](std::int64_t index) { return scores(line[0], line[1], index); };
        Dims order(scores.shape[2]);
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(order, std::greater{}, score);
        std::vector<Box> kept;
        for (const std::int64_t index : order) {
            const Box box = box_at(problem[NonMaxSuppression::boxes], line[0], index, options.center_point_box);
            const auto suppresses = [&](const Box& other) {
                return intersection_over_union(box, other) > options.iou_threshold;
            };
            if (std::ssize(kept) == most || score(index) <= options.score_threshold.value_or(-INFINITY) ||
                std::ranges::any_of(kept, suppresses))
                continue;
            kept.push_back(box);
            for (const std::int64_t field : {line[0], line[1], index})
                rows.emplace_back(field);
        }
    });
    const std::int64_t count = std::ssize(rows) / 3,
                       capacity = options.capacity.value_or(scores.shape[0] * scores.shape[1] * most);
    rows.resize(3 * capacity);
    return {{Slot::dst, {DataType::s64, {capacity, 3}, rows}},
            {NonMaxSuppression::count, {DataType::s32, {1}, {static_cast<double>(count)}}}};
}

std::string random_case(Draw& draw) {
    return fmt::format("boxes={0}[{1},{2},4]:in[0,9] scores={0}[{1},{3},{2}] max_output_boxes_per_class={4} "
                       "iou_threshold={5} center_point_box={6} score_threshold=-0.5",
                       draw.float_type(), draw.between(1, 3), draw.size(900), draw.between(1, 4), draw.between(1, 400),
                       draw.pick({0.1, 0.5}), draw.between(0, 1));
}

const std::string three = "boxes=f32[1,3,4]:is[0,0,2,2,2,1,0,0,5,5,6,6] scores=f32[1,1,3]:is[0.5,0.75,0.25] ";

const RegisteredSuite suite{{
    .name = "non_max_suppression",
    .reference = reference,
    .contract = {"boxes=f32[2,19,4] scores=f32[2,2,19] max_output_boxes_per_class=6 iou_threshold=0.2"},
    .edges =
        {
            three +
                "max_output_boxes_per_class=9 iou_threshold=0.4 dst=s64[3,3]:is[0,0,1,0,0,2,0,0,0] count=s32[1]:is[2]",
            three + "max_output_boxes_per_class=9 iou_threshold=0.5 capacity=1 count=s32[1]:is[3]",
            three + "max_output_boxes_per_class=9 score_threshold=0.75 count=s32[1]:is[0]",
            three + "capacity=2",
            "boxes=f32[1,2000,4] scores=f32[1,1,2000] max_output_boxes_per_class=2000 iou_threshold=0.6",
            "boxes=f32[1,0,4] scores=f32[1,2,0] max_output_boxes_per_class=3",
        },
    .random_case = random_case,
    .refusals =
        {
            {"boxes=f32[1,3,5] scores=f32[1,1,3] dst=s64[0,3] count=s32[1]", "boxes"},
            {"boxes=f32[1,3,4] scores=s32[1,1,3] dst=s64[0,3] count=s32[1]", "scores"},
            {three + "dst=s64[0,3] count=s32[1] iou_threshold=2", "iou_threshold"},
        },
}};

} // namespace
} // namespace cleat::test::non_max_suppression_test
