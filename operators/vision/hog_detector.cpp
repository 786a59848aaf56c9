#include <cleat/vision/hog_detector.hpp>

#include "helpers/declaration/definition.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/movement/copy.hpp"
#include "operators/hog.hpp"

#include <algorithm>

namespace cleat {

using namespace detail;

namespace {

WindowGeometry geometry_of(const HogDetectorOptions& options) {
    return checked_windows(
        checked_blocks(options.voting, options.cell, options.block, options.block_stride, options.bins), options.window,
        options.window_stride);
}

/// The smallest picture that has this descriptor.
Dims covered_by(const Dims& descriptor, const BlockGeometry& blocks) {
    return {(descriptor[0] - 1) * blocks.y.stride + blocks.y.block,
            (descriptor[1] - 1) * blocks.x.stride + blocks.x.block};
}

Operands infer_hog_detector(const Operands& operands, const HogDetectorOptions& options) {
    const WindowGeometry geometry = geometry_of(options);
    const Dims& shape = with_rank(operands, HogDetector::descriptor, 3, "[BY,BX,n]").shape;
    check_type(operands, HogDetector::descriptor, DataType::f32);
    check_shape(operands, HogDetector::descriptor, {shape[0], shape[1], geometry.blocks.values()});
    if (const Dims picture = covered_by(shape, geometry.blocks); std::ranges::max(picture) > HogLimits::max_side)
        refuse("descriptor covers {} pixels, past the limit of {} to a side", to_string(picture), HogLimits::max_side);
    const Dims windows = geometry.windows_in(shape);
    check_windows(windows[0] * windows[1]);
    check_model(operands, HogDetector::model, geometry);
    return infer_detections(options.threshold, options.capacity);
}

void build_hog_detector(Builder& builder, const HogDetectorOptions& options) {
    const WindowGeometry geometry = geometry_of(options);
    const View descriptor = builder.operand(HogDetector::descriptor);
    const Dims& shape = descriptor.info.shape;
    const Dims windows = geometry.windows_in(shape);

    HogSearch search{builder,
                     {options.voting, options.threshold, covered_by(shape, geometry.blocks), windows[0] * windows[1]},
                     builder.operand(HogDetector::count)};
    if (windows[0] * windows[1] > 0)
        search.scan(descriptor.info.strides[1] == 1 ? descriptor
                                                    : copied_to(builder, descriptor, planar_descriptor(shape)),
                    geometry, builder.operand(HogDetector::model));
    search.report(builder.operand(HogDetector::detections));
}

} // namespace

const Declaration& HogDetector::declaration() {
    static const Defined<Options> hog_detector{{
        .name = "hog_detector",
        .summary = "Scores every window of a HOG descriptor with a linear model",
        .types = "f32, and s32 for count.",
        .workspace = "16 bytes a window, and a copy of the descriptor unless BX is its innermost axis.",
        .limits = "The descriptor covers at most 65535 pixels to a side. The class is always 0.",
        .inputs = {{descriptor, "[BY,BX,n], from hog_descriptor with the same geometry"}, {model, hog_help::model}},
        .outputs = detector_outputs(),
        .options = {{"voting", &Options::voting, hog_help::voting},
                    {"cell", &Options::cell, hog_help::cell},
                    {"block", &Options::block, hog_help::block},
                    {"block_stride", &Options::block_stride, hog_help::block_stride},
                    {"bins", &Options::bins, hog_help::bins},
                    {"window", &Options::window, hog_help::window},
                    {"window_stride", &Options::window_stride, hog_help::window_stride},
                    {"threshold", &Options::threshold, hog_help::threshold},
                    {"capacity", &Options::capacity, hog_help::capacity}},
        .infer = infer_hog_detector,
        .build = build_hog_detector,
    }};
    return hog_detector;
}

} // namespace cleat
