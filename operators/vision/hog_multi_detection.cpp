#include <cleat/vision/hog_multi_detection.hpp>

#include "helpers/declaration/definition.hpp"
#include "kernels/vision/shrink.hpp"
#include "operators/hog.hpp"

#include <cmath>

namespace cleat {

using namespace detail;

namespace {

using Options = HogMultiDetectionOptions;

/// One model's share of an option that has `width` values for all models, or as many for each.
Dims share_of(std::string_view option, const Dims& values, std::size_t width, std::size_t model, std::size_t models) {
    if (!values.empty() && values.size() <= width)
        return values;
    if (values.size() != width * models)
        refuse("{} must have {} for all models or for each of the {}, got {}", option,
               width == 1 ? "one value" : "a height and a width", models, to_string(values));
    const auto first = values.begin() + static_cast<std::ptrdiff_t>(width * model);
    return {first, first + static_cast<std::ptrdiff_t>(width)};
}

std::vector<WindowGeometry> geometries_of(const Options& options, std::size_t models) {
    std::vector<WindowGeometry> geometries;
    for (std::size_t i = 0; i < models; ++i) {
        const auto size = [&](std::string_view name, const Dims& values) {
            return share_of(name, values, 2, i, models);
        };
        const BlockGeometry blocks =
            checked_blocks(options.voting, size("cell", options.cell), size("block", options.block),
                           size("block_stride", options.block_stride), share_of("bins", options.bins, 1, i, models)[0]);
        geometries.push_back(
            checked_windows(blocks, size("window", options.window), size("window_stride", options.window_stride)));
    }
    return geometries;
}

struct Level {
    double scale;
    Dims size;
    std::vector<std::size_t> models{}; ///< Those whose window fits.
    std::int64_t windows = 0;
};

std::vector<Level> levels_of(const Dims& picture, const std::vector<WindowGeometry>& geometries,
                             const Options& options) {
    std::vector<Level> levels;
    const std::int64_t most = options.scale_step > 1 ? options.levels : 1;
    for (double scale = 1; std::ssize(levels) < most; scale *= options.scale_step) {
        const auto shrunk = [&](std::int64_t size) { return std::llrint(static_cast<double>(size) / scale); };
        Level level{scale, {shrunk(picture[0]), shrunk(picture[1])}};
        for (std::size_t i = 0; i < geometries.size(); ++i) {
            const Dims windows = geometries[i].windows_in(geometries[i].blocks.descriptor_shape(level.size));
            if (windows[0] * windows[1] > 0)
                level.models.push_back(i);
            level.windows += windows[0] * windows[1];
        }
        if (level.windows == 0)
            break;
        levels.push_back(std::move(level));
    }
    return levels;
}

std::int64_t windows_in(const std::vector<Level>& levels) {
    std::int64_t windows = 0;
    for (const Level& level : levels)
        windows += level.windows;
    return windows;
}

Operands infer_hog_multi_detection(const Operands& operands, const Options& options) {
    const Dims& picture = picture_shape(operands, Slot::src, HogLimits::max_side);
    std::size_t models = 0;
    while (operands.find(HogMultiDetection::model[models]) != nullptr)
        check_range("the number of model slots", static_cast<std::int64_t>(++models), 1, HogMultiDetection::max_models);
    const std::vector<WindowGeometry> geometries = geometries_of(options, models);
    for (std::size_t i = 0; i < models; ++i)
        check_model(operands, HogMultiDetection::model[i], geometries[i]);

    checked_method(options);
    if (!std::isfinite(options.scale_step) || options.scale_step < 1)
        refuse("scale_step must be finite and at least 1, got {}", options.scale_step);
    check_range("levels", options.levels, 1, HogMultiDetection::max_levels);
    check_magnitude("min_distance", options.min_distance);
    for (const WindowGeometry& geometry : geometries)
        check_blocks(geometry.blocks, picture);
    check_windows(windows_in(levels_of(picture, geometries, options)));
    return infer_detections(options.threshold, options.capacity);
}

void build_hog_multi_detection(Builder& builder, const Options& options) {
    const View src = builder.operand(Slot::src);
    const std::vector<View> models = builder.numbered_operands(HogMultiDetection::model);
    const std::vector<WindowGeometry> geometries = geometries_of(options, models.size());
    const std::vector<Level> levels = levels_of(src.info.shape, geometries, options);

    HogSearch search{builder,
                     {options.voting, options.threshold, src.info.shape, windows_in(levels)},
                     builder.operand(HogMultiDetection::count)};
    for (const Level& level : levels) {
        View picture = src;
        if (level.size != src.info.shape) {
            picture = builder.scratch({level.size, DataType::u8});
            launch_resize_exact(builder, src, picture);
        }
        HogFeatures features{builder, picture, checked_method(options)};
        for (const std::size_t i : level.models)
            search.scan(features.descriptor(geometries[i].blocks), geometries[i], models[i], i, level.scale);
    }
    search.report(builder.operand(HogMultiDetection::detections),
                  options.suppress ? std::optional{options.min_distance} : std::nullopt);
}

} // namespace

const Declaration& HogMultiDetection::declaration() {
    static const Defined<Options> hog_multi_detection{{
        .name = "hog_multi_detection",
        .summary = "Finds objects in a picture with several HOG models, over a scale pyramid",
        .types = "src is u8, count s32, and the rest f32.",
        .workspace =
            "For the largest level: its picture, what hog_descriptor needs, and its descriptors. Also 16 bytes a "
            "window, and with suppress half a byte a pixel. Models share the gradient, and cells and blocks where "
            "their geometry is the same.",
        .limits = "At most 64 models, and 65535 pixels to a side. Each size may also be a height and a width for each "
                  "model in turn, and bins a value for each. Levels and boxes are those of OpenCV's detectMultiScale "
                  "before it groups them.",
        .inputs = {{Slot::src, "[H,W]"}, {.slot = model, .help = hog_help::model, .numbered = true}},
        .outputs = detector_outputs(),
        .options = {{"voting", &Options::voting, hog_help::voting},
                    {"cell", &Options::cell, hog_help::cell},
                    {"block", &Options::block, hog_help::block},
                    {"block_stride", &Options::block_stride, hog_help::block_stride},
                    {"bins", &Options::bins, hog_help::bins},
                    {"norm", &Options::norm, hog_help::norm},
                    {"clip", &Options::clip, hog_help::clip},
                    {"gamma", &Options::gamma, hog_help::gamma},
                    {"signed_phase", &Options::signed_phase, hog_help::signed_phase},
                    {"window", &Options::window, hog_help::window},
                    {"window_stride", &Options::window_stride, hog_help::window_stride},
                    {"threshold", &Options::threshold, hog_help::threshold},
                    {"capacity", &Options::capacity, hog_help::capacity},
                    {"scale_step", &Options::scale_step, "each level is this much smaller; 1 scans one level"},
                    {"levels", &Options::levels, "the most to scan, up to 256"},
                    {"suppress", &Options::suppress,
                     "in sorted order, each detection left removes the later ones of its class that are too near"},
                    {"min_distance", &Options::min_distance, "between centres, in pixels"}},
        .infer = infer_hog_multi_detection,
        .build = build_hog_multi_detection,
    }};
    return hog_multi_detection;
}

} // namespace cleat
