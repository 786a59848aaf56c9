#include <cleat/vision/optical_flow.hpp>

#include <cleat/vision/gaussian_pyramid.hpp>

#include "helpers/declaration/definition.hpp"
#include "kernels/vision/optical_flow.hpp"
#include "kernels/vision/shrink.hpp"
#include "operators/picture.hpp"

#include <algorithm>
#include <utility>

namespace cleat {

namespace detail {

inline constexpr auto termination_names = std::to_array<std::string_view>({"both", "iterations", "epsilon"});

template <>
inline constexpr std::span<const std::string_view> choice_names<Termination> = termination_names;

} // namespace detail

using namespace detail;

namespace {

Dims checked_window(const OpticalFlowOptions& options) {
    Dims window = checked_size("window", options.window, OpticalFlow::max_window);
    if (std::ranges::any_of(window, [](std::int64_t side) { return side < 3 || side % 2 == 0; }))
        refuse("window must be odd and at least 3, got {}", to_string(window));
    return window;
}

/// Checks a picture or a pyramid. Returns the slot of its finest level.
Slot checked_frame(const Operands& operands, Slot frame) {
    const bool is_pyramid = operands.find(frame[0]) != nullptr;
    if (is_pyramid == (operands.find(frame) != nullptr))
        refuse("give either the picture '{0}' or the pyramid '{0}0', '{0}1', ...; got {1}", frame.name(),
               is_pyramid ? "both" : "neither");
    const Slot finest = is_pyramid ? frame[0] : frame;
    Dims shape = picture_shape(operands, finest);
    for (std::size_t level = 1; operands.find(frame[level]) != nullptr; ++level) {
        shape = pyr_down_shape(shape);
        check_type(operands, frame[level], DataType::u8);
        check_shape(operands, frame[level], shape);
    }
    return finest;
}

Operands infer_optical_flow(const Operands& operands, const OpticalFlowOptions& options) {
    const Slot old_finest = checked_frame(operands, OpticalFlow::old_image);
    const TensorInfo& picture = operands.at(old_finest);
    check_shape(operands, checked_frame(operands, OpticalFlow::new_image), picture.shape);
    const Dims& shape = operands.at(OpticalFlow::points).shape;
    const std::int64_t count = shape.empty() ? 0 : shape[0];
    if (shape != Dims{count, 2} && shape != Dims{count, 1, 2})
        refuse("points must have the shape [N,2] or [N,1,2], got {}", to_string(shape));
    for (const Slot slot : {OpticalFlow::points, OpticalFlow::estimates}) {
        check_type(operands, slot, DataType::f32);
        check_shape(operands, slot, shape);
    }
    if (count > 0 && picture.elements() == 0)
        refuse("{} is {}, so there is nothing to track points in", old_finest.name(), to_string(picture.shape));

    checked_window(options);
    check_range("levels", options.levels, 1, GaussianPyramid::max_levels);
    check_range("iterations", options.iterations, 0, OpticalFlow::max_iterations);
    check_magnitude("epsilon", options.epsilon);
    checked_choice("termination", options.termination);
    check_border(options.border);
    return {{Slot::dst, {shape, DataType::f32}},
            {OpticalFlow::status, {{count}, DataType::u8}},
            {OpticalFlow::error, {{count}, DataType::f32}}};
}

/// The levels that the caller has given.
std::vector<View> given_levels(const Builder& builder, Slot frame) {
    const View picture = builder.operand(frame);
    return picture ? std::vector{picture} : builder.numbered_operands(frame);
}

void build_optical_flow(Builder& builder, OpticalFlowOptions options) {
    options.window = checked_window(options);
    const auto pairs = [&](Slot slot) {
        const View view = builder.operand(slot);
        return view.info.rank() == 3 ? view.at(1, 0) : view;
    };
    Tracking job{
        .old_levels = given_levels(builder, OpticalFlow::old_image),
        .new_levels = given_levels(builder, OpticalFlow::new_image),
        .points = pairs(OpticalFlow::points),
        .estimates = pairs(OpticalFlow::estimates),
        .dst = pairs(Slot::dst),
        .status = builder.operand(OpticalFlow::status),
        .error = builder.operand(OpticalFlow::error),
    };

    const auto has_level = [&](Slot frame, std::size_t level) {
        return builder.operand(frame) || builder.operand(frame[level]);
    };
    std::size_t levels = 1;
    for (Dims shape = pyr_down_shape(job.old_levels[0].info.shape);
         std::cmp_less(levels, options.levels) && shape[0] > options.window[0] && shape[1] > options.window[1] &&
         has_level(OpticalFlow::old_image, levels) && has_level(OpticalFlow::new_image, levels);
         shape = pyr_down_shape(shape))
        ++levels;

    for (std::vector<View>* pyramid : {&job.old_levels, &job.new_levels}) {
        while (pyramid->size() < levels) {
            const View finer = pyramid->back();
            pyramid->push_back(builder.scratch({pyr_down_shape(finer.info.shape), DataType::u8}));
            launch_pyr_down(builder, {finer, options.border}, pyramid->back());
        }
        pyramid->resize(levels);
    }
    launch_tracking(builder, job, options);
}

} // namespace

const Declaration& OpticalFlow::declaration() {
    static const Defined<Options> optical_flow{{
        .name = "optical_flow",
        .summary = "Tracks points from one picture to the next: pyramidal Lucas-Kanade, as in OpenCV",
        .types = "Pictures and status are u8; the rest are f32.",
        .workspace = "The reduced levels of each frame that comes as a picture. None with two ready pyramids.",
        .limits = "Each frame is a picture or a pyramid, and not empty if there are points. A point is lost if it is "
                  "not finite, has too little texture, or "
                  "ends outside [0, W - 1] x [0, H - 1].",
        .inputs = {{old_image, "[H,W]", optional},
                   {.slot = old_image,
                    .help = "instead, the levels from gaussian_pyramid",
                    .optional = true,
                    .numbered = true},
                   {new_image, "[H,W]", optional},
                   {.slot = new_image,
                    .help = "instead, the levels from gaussian_pyramid",
                    .optional = true,
                    .numbered = true},
                   {points, "[N,2], or [N,1,2] as OpenCV has them: x, y in the old frame"},
                   {estimates, "as points: where to start looking; if left out, at points", optional}},
        .outputs = {{Slot::dst, "as points: where each search ended"},
                    {status, "[N]: 1, or 0 for a lost point"},
                    {error, "[N]: the mean absolute difference between the two windows; 0 for a lost point", optional}},
        .options =
            {{"window", &Options::window, "height, width, or one value for both; odd, from 3 to 63"},
             {"levels", &Options::levels, "the most to use, up to 32; a reduced level must be larger than the window"},
             {"iterations", &Options::iterations, "at each level, up to 1000"},
             {"epsilon", &Options::epsilon, "a step this short ends a level's search"},
             {"termination", &Options::termination, "which of the two ends it; epsilon stops at 1000 iterations"},
             {"border", &Options::border, "the constant is 0; under undefined, a window may not leave its level"}},
        .infer = infer_optical_flow,
        .build = build_optical_flow,
    }};
    return optical_flow;
}

} // namespace cleat
