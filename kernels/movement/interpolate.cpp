#include "kernels/movement/interpolate.hpp"

#include "cl_kernels/args/interpolate.h"
#include "helpers/tensor/layout.hpp"
#include "kernels/movement/copy.hpp"
#include "kernels/movement/quantization.hpp"

#include <algorithm>
#include <cmath>

namespace cleat::detail {

namespace {

ProgramSource program_between(const KernelConfig& config, std::string_view file, const View& src, const View& dst) {
    return Conversion::through_floats(src.info.type, dst.info.type).program(config, file);
}

/// On a CPU, all the channels of a place share the work of finding its taps.
struct WorkItems {
    KernelConfig config;
    TensorInfo dst; ///< An element for each work-item.
    Channels channels;
};

WorkItems work_items_for(const Builder& builder, const TensorInfo& src, const TensorInfo& dst) {
    const KernelConfig config = KernelConfig::widest(builder, sizeof(float));
    if (!config.cpu)
        return {KernelConfig::one_lane(builder), dst, {}};
    return {config,
            with_axis(dst, 1, std::min<std::int64_t>(dst.shape[1], 1), dst.strides[1]),
            {to_int(dst.shape[1]), config.lane_stride(src, 1), config.lane_stride(dst, 1)}};
}

void launch_filter(Builder& builder, const View& src, const View& dst, const FilteredAxis& along,
                   const ResizeOptions& options, float outside) {
    const std::int64_t outputs = dst.info.shape[along.axis];
    const auto mode = static_cast<int>(options.mode); // Also how far the filter reaches.
    AxisFilterArgs args{
        .count = to_uint(dst.info.elements()),
        .elements = each_element(
            {dst.info, with_axis(src.info, along.axis, 1, 0), coordinate_along(dst.info.shape, along.axis)}),
        .map = along.map,
        .outputs = to_uint(outputs),
        .taps = std::max(2 * static_cast<int>(std::ceil(static_cast<float>(mode) / along.scale)), 1),
        .mode = mode,
        .exclude_outside = options.exclude_outside ? 1 : 0,
        .crops = options.coordinate_transformation_mode == CoordinateMode::tf_crop_and_resize ? 1 : 0,
        .scale = along.scale,
        .cubic_coeff_a = options.cubic_coeff_a,
        .outside = outside,
    };
    args.map.input = to_int(src.info.shape[along.axis]);
    args.map.stride = to_uint(src.info.strides[along.axis]);
    const View firsts = builder.scratch(TensorInfo{{outputs}, DataType::s32}.as_constant());
    const View weights = builder.scratch(TensorInfo{{args.taps, outputs}, DataType::f32}.as_constant());
    const KernelConfig config = KernelConfig::one_lane(builder);
    const ProgramSource program = program_between(config, "movement/filter.cl", src, dst);
    builder.launch(program, {"weigh_taps", config.groups_for(outputs), {}, {firsts, weights}}, args);
    builder.launch(program, {"filter", config.groups_for(args.count), {src, firsts, weights}, {dst}}, args);
}

} // namespace

void launch_filters(Builder& builder, View src, const View& dst, std::vector<FilteredAxis> axes,
                    const ResizeOptions& options) {
    if (axes.empty())
        return launch_copy(builder, src, dst);
    const float outside = is_float(dst.info.type) ? options.extrapolation_value
                                                  : static_cast<float>(quantize(dst.info, options.extrapolation_value));
    // Shrinking first keeps what lies between no larger than either end.
    std::ranges::stable_partition(
        axes, [&](const FilteredAxis& one) { return dst.info.shape[one.axis] < src.info.shape[one.axis]; });
    for (const FilteredAxis& along : axes) {
        const Dims shape = with_axis(src.info, along.axis, dst.info.shape[along.axis], 0).shape;
        const View next = &along == &axes.back() ? dst : builder.scratch(dense_like(dst.info, shape, DataType::f32));
        launch_filter(builder, src, next, along, options, outside);
        src = next;
    }
}

void launch_grid_sample(Builder& builder, const GridSampleOptions& options) {
    const View src = builder.operand(Slot::src), grid = builder.operand(GridSample::grid),
               dst = builder.operand(Slot::dst);
    const std::size_t rank = src.info.rank();
    const auto [config, items, shared] = work_items_for(builder, src.info, dst.info);
    TensorInfo channels = src.info, places = grid.info;
    std::fill(channels.strides.begin() + 2, channels.strides.end(), 0);
    places.strides.pop_back();
    places.strides.insert(places.strides.begin() + 1, 0);
    GridSampleArgs args{to_uint(items.elements()),
                        each_element({items, channels, places}),
                        {},
                        {},
                        to_uint(grid.info.strides.back()),
                        static_cast<int>(options.padding_mode),
                        options.align_corners ? 1 : 0,
                        shared};
    std::transform(src.info.shape.rbegin(), src.info.shape.rend() - 2, args.sizes, to_int);
    std::transform(src.info.strides.rbegin(), src.info.strides.rend() - 2, args.strides, to_uint);
    builder.launch(program_between(config, "movement/grid_sample.cl", src, dst)
                       .define("GRID_TYPE", to_string(grid.info.type))
                       .define("AXES", static_cast<std::int64_t>(rank) - 2)
                       .define("MODE", static_cast<int>(options.mode)),
                   {"grid_sample", config.groups_for(args.count), {src, grid}, {dst}}, args);
}

void launch_roi_align(Builder& builder, const RoiAlignOptions& options) {
    const View src = builder.operand(Slot::src), rois = builder.operand(RoiAlign::rois),
               indices = builder.operand(Slot::indices), dst = builder.operand(Slot::dst);
    if (dst.info.elements() == 0)
        return;
    const auto by = [&](Dims strides) { return dst.info.with_strides(std::move(strides)); };
    const auto [config, items, shared] = work_items_for(builder, src.info, dst.info);
    const RoiAlignArgs args{
        .count = to_uint(items.elements()),
        .elements = each_element(
            {items, by({0, src.info.strides[1], 0, 0}), by({1, 0, 0, 0}), by({0, 0, options.output_width, 1})}),
        .bin_columns = fast_divisor(options.output_width),
        .bin_rows = to_int(options.output_height),
        .pictures = to_int(src.info.shape[0]),
        .height = to_int(src.info.shape[2]),
        .width = to_int(src.info.shape[3]),
        .src = image_strides(src),
        .roi_strides = {to_uint(rois.info.strides[0]), to_uint(rois.info.strides[1])},
        .index_stride = to_uint(indices.info.strides[0]),
        .sampling_ratio = to_int(options.sampling_ratio),
        .aligned = options.aligned ? 1 : 0,
        .takes_max = options.mode == PoolKind::max ? 1 : 0,
        .spatial_scale = options.spatial_scale,
        .channels = shared,
    };
    builder.launch(program_between(config, "movement/roi_align.cl", src, dst)
                       .define("ROI_TYPE", to_string(rois.info.type))
                       .define("INDEX_TYPE", to_string(indices.info.type)),
                   {"roi_align", config.groups_for(args.count), {src, rois, indices}, {dst}}, args);
}

} // namespace cleat::detail
