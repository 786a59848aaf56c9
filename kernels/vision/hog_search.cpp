#include "kernels/vision/hog_search.hpp"

#include "cl_kernels/args/hog.h"
#include "helpers/arithmetic.hpp"
#include "kernels/movement/copy.hpp"
#include "kernels/vision/image.hpp"

#include <cmath>

namespace cleat::detail {
namespace {

KernelConfig list_config(const Builder& builder) { return team_config(builder, 256, 1); }

ProgramSource list_program(const Builder& builder) { return list_config(builder).program("vision/hog_hits.cl"); }

} // namespace

std::int64_t WindowGeometry::weights() const {
    return blocks.y.blocks_in(y.size) * blocks.x.blocks_in(x.size) * blocks.values();
}

Dims WindowGeometry::windows_in(const Dims& descriptor) const {
    const auto along = [](const BlockAxis& axis, const ScanWindow& window, std::int64_t blocks) {
        const std::int64_t spare = blocks - axis.blocks_in(window.size);
        return spare < 0 ? 0 : spare / (window.stride / axis.stride) + 1;
    };
    return {along(blocks.y, y, descriptor[0]), along(blocks.x, x, descriptor[1])};
}

HogSearch::HogSearch(Builder& builder, Settings settings, View count)
    : builder_{builder}, settings_{std::move(settings)}, count_{std::move(count)},
      hits_{builder.scratch({{settings_.windows, sizeof(Hit) / sizeof(int)}, DataType::s32})} {
    launch_fill(builder, count_, 0);
}

void HogSearch::scan(const View& descriptor, const WindowGeometry& geometry, const View& model, std::size_t kind,
                     double scale) {
    KernelConfig config = team_config(builder_, 256, 1);
    // Two registers per work-item, so that two chains of sums overlap.
    config.lanes *= config.cpu ? 2 : 1;

    const BlockGeometry& blocks = geometry.blocks;
    const Dims windows = geometry.windows_in(descriptor.info.shape);
    const Dims window_blocks = blocks.descriptor_shape({geometry.y.size, geometry.x.size});
    const std::int64_t weight_stride = model.info.strides[0];
    const bool dalal_triggs = settings_.voting == HogVoting::dalal_triggs;
    const Dims block_order = dalal_triggs ? Dims{1, window_blocks[0]} : Dims{window_blocks[1], 1};
    const auto axis = [&](std::size_t index, const ScanWindow& window) {
        return ScanAxis{to_int(window_blocks[index]),
                        to_uint(descriptor.info.strides[index]),
                        to_uint(block_order[index] * blocks.values() * weight_stride),
                        to_int(window.stride),
                        to_int(std::llrint(static_cast<double>(window.size) * scale)),
                        to_int(settings_.picture[index])};
    };
    const View corners = descriptor.slice(0, 0, windows[0], geometry.y.stride / blocks.y.stride)
                             .slice(1, 0, windows[1], geometry.x.stride / blocks.x.stride);
    const HogScanArgs args{
        .windows = vector_grid(windows[0], windows[1], config),
        .descriptor = rows_of(corners, config),
        .y = axis(0, geometry.y),
        .x = axis(1, geometry.x),
        .values = to_int(blocks.values()),
        .descriptor_value_stride = to_uint(descriptor.info.strides[2]),
        .model_value_stride = to_uint(weight_stride),
        .bias_at = to_uint(geometry.weights() * weight_stride),
        .threshold = settings_.threshold,
        .takes_equal = dalal_triggs ? 1 : 0,
        .kind = static_cast<unsigned>(kind),
        .scale = to_fixed32x64(scale),
    };
    const std::int64_t groups =
        ceil_div<std::int64_t>(args.windows.count, std::min<std::int64_t>(config.group_size, HOG_WINDOWS_PER_GROUP));
    builder_.launch(config.program("vision/hog_scan.cl"), {"hog_scan", groups, {descriptor, model}, {hits_, count_}},
                    args);
}

void HogSearch::suppress(float min_distance) {
    const Dims& picture = settings_.picture;
    const double distance = std::min(2.0 * min_distance, 2.0 * static_cast<double>(picture[0] + picture[1]));
    const View map = builder_.scratch({{2 * picture[0], ceil_div(2 * picture[1], 32)}, DataType::s32});
    SuppressArgs args{to_int(map.info.shape[0]), to_int(map.info.shape[1]), static_cast<int>(distance), {}};
    write_i64(args.squared_distance, static_cast<std::int64_t>(std::ceil(distance * distance)));
    builder_.launch(list_program(builder_), {"suppress_hits", 1, {}, {hits_, count_, map}}, args);
}

void HogSearch::report(const View& detections, std::optional<float> min_distance) {
    const KernelConfig config = list_config(builder_);
    const ReportArgs args{to_uint(detections.info.shape[0]), rows_of(detections, config)};
    if (settings_.windows > 1) {
        builder_.launch(list_program(builder_), {"sort_hits", 1, {count_}, {hits_}}, 0);
        if (min_distance)
            suppress(*min_distance);
    }
    const std::int64_t groups = std::min(config.groups_for(args.capacity), builder_.device().compute_units);
    builder_.launch(list_program(builder_), {"report_hits", groups, {hits_, count_}, {detections}}, args);
}

} // namespace cleat::detail
