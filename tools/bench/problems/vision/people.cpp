#include "common/elements.hpp"
#include "problems/makers.hpp"
#include "problems/vision/people_reference.hpp"
#include "problems/vision/scene.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace cleat::bench {
namespace {

constexpr std::size_t fewest_hits = 400, most_hits = 600;
constexpr double largest_weight = 0.1;
/// What each value of a descriptor may be off by.
constexpr double descriptor_error = 1e-5;
/// OpenCV's OpenCL path takes exact angles, which moves the scores next to the threshold across it.
constexpr double most_disagreement = 0.02;

/// Keeps the best windows, in order, and returns the bias that makes them the hits. It parts them from the rest at the
/// widest gap between two scores, so that rounding decides nothing.
float keep_hits(std::vector<ScoredBox>& windows) {
    if (windows.size() <= most_hits)
        throw std::invalid_argument{fmt::format("the image must hold more than {} windows", most_hits)};
    std::ranges::sort(windows, std::greater{}, &ScoredBox::score);
    const auto gap_after = [&](std::size_t count) { return windows[count - 1].score - windows[count].score; };
    std::size_t hits = fewest_hits;
    for (std::size_t count = fewest_hits; count <= most_hits; ++count)
        if (gap_after(count) > gap_after(hits))
            hits = count;
    const auto bias = static_cast<float>(-(windows[hits].score + gap_after(hits) / 2));
    windows.resize(hits);
    for (ScoredBox& window : windows)
        window.score += bias;
    return bias;
}

/// From the first four columns of the first `count` rows.
std::vector<Box> boxes_in(const HostTensor& rows, std::int64_t count) {
    std::vector<Box> boxes(count);
    for (std::int64_t row = 0; row < count; ++row)
        for (std::int64_t column = 0; column < 4; ++column)
            boxes[row][column] = std::llrint(rows.at({row, column}));
    return boxes;
}

void check_hits(const Tensors& ours, const std::vector<ScoredBox>& hits, double tolerance) {
    if (const double count = ours.at("count").at({0}); count != static_cast<double>(hits.size()))
        throw std::runtime_error{fmt::format("{} detections, expected {}", count, hits.size())};
    const HostTensor& detections = ours.at("detections");
    const std::vector<Box> boxes = boxes_in(detections, std::ssize(hits));
    for (const auto& [box, expected] : hits) {
        const std::int64_t row = std::ranges::find(boxes, box) - boxes.begin();
        if (row == std::ssize(boxes))
            throw std::runtime_error{fmt::format("the box {} is missing", fmt::join(box, ","))};
        const double score = detections.at({row, 5});
        if (!(std::abs(score - expected) <= tolerance))
            throw std::runtime_error{fmt::format("the box {} scores {:.6g}, expected {:.6g} within {:.2g}",
                                                 fmt::join(box, ","), score, expected, tolerance)};
        if (row > 0 && score > detections.at({row - 1, 5}))
            throw std::runtime_error{fmt::format("detection {} is out of order", row)};
    }
}

void compare_hits(const Tensors& ours, const Tensors& peer) {
    std::vector<Box> our_boxes = boxes_in(ours.at("detections"), std::llrint(ours.at("count").at({0})));
    std::vector<Box> their_boxes = boxes_in(peer.at("boxes"), peer.at("boxes").info().shape.at(0));
    std::ranges::sort(our_boxes);
    std::ranges::sort(their_boxes);
    std::vector<Box> unmatched;
    std::ranges::set_symmetric_difference(our_boxes, their_boxes, std::back_inserter(unmatched));
    if (static_cast<double>(unmatched.size()) > most_disagreement * static_cast<double>(our_boxes.size()))
        throw std::runtime_error{fmt::format("{} of its {} boxes and our {} have no match", unmatched.size(),
                                             their_boxes.size(), our_boxes.size())};
}

} // namespace

Problem people_problem(const nlohmann::json& fields) {
    const HogMultiDetectionOptions options{.window = fields.at("window"),
                                           .window_stride = Dims(2, fields.at("window_stride").get<std::int64_t>()),
                                           .scale_step = fields.at("scale_step")};
    const HostTensor src = photograph(fields.at("image"));
    const std::int64_t weights = model_size(options.window);
    const TensorInfo model_info = TensorInfo{{weights + 1}, DataType::f32}.as_constant();
    // The reference trusts its options, and `infer` throws for bad ones.
    (void)HogMultiDetection::infer({{Slot::src, src.info()}, {HogMultiDetection::model[0], model_info}}, options);

    std::vector<float> model =
        tools::to_floats(HostTensor::random({{weights}, DataType::f32}, 0, largest_weight).bytes(), DataType::f32);
    // The descriptor's errors are independent, so they add as squares.
    const double tolerance =
        descriptor_error * std::sqrt(std::inner_product(model.begin(), model.end(), model.begin(), 0.0));
    std::vector<ScoredBox> hits = score_windows(src, model, options);
    model.push_back(keep_hits(hits));

    Problem problem = on_inputs(HogMultiDetection::declaration(),
                                {{"src", src}, {"model0", HostTensor::of(model_info, model)}}, options);
    problem.pipeline = true;
    problem.check = [hits, tolerance](const Tensors& ours) { check_hits(ours, hits, tolerance); };
    problem.compare = compare_hits;
    return problem;
}

} // namespace cleat::bench
