#include "kernels/index/lookup.hpp"

#include "cl_kernels/args/index.h"
#include "helpers/tensor/layout.hpp"
#include "kernels/index/sort.hpp"
#include "kernels/movement/copy.hpp"
#include "kernels/reduce/status.hpp"

namespace cleat::detail {

namespace {

/// `kernel` is one of cl_kernels/index/lookup.cl's. It has a work-item for each element of `items`, which lies in
/// `dst`.
void launch_over(Builder& builder, std::string_view kernel, const View& table, const Lookup& lookup,
                 const TensorInfo& items, const View& dst) {
    if (items.elements() == 0)
        return;
    LookupArgs args{to_uint(items.elements()), each_element({items, lookup.unindexed, lookup.indices.info}), {}, {}};
    args.coordinates.depth = to_int(std::ssize(lookup.sizes));
    args.coordinates.coordinate_stride = to_uint(lookup.coordinate_stride);
    std::ranges::transform(lookup.sizes, args.coordinates.sizes, to_int);
    std::ranges::transform(lookup.strides, args.coordinates.strides, to_uint);
    write_i64(args.fill, element_bits(dst.info, 0));

    const KernelConfig config = KernelConfig::one_lane(builder);
    const DataType type = table ? table.info.type : DataType::s32;
    builder.launch(Conversion::between(type, type)
                       .program(config, "index/lookup.cl")
                       .define("INDEX_TYPE", to_string(lookup.indices.info.type)),
                   {kernel,
                    config.groups_for(args.count),
                    table ? std::vector{table, lookup.indices} : std::vector{lookup.indices},
                    {dst}},
                   args);
}

} // namespace

Lookup Lookup::along(const TensorInfo& table, const View& indices, std::int64_t axis) {
    TensorInfo unindexed = with_axis(table, axis, 1, 0);
    unindexed.shape = indices.info.shape;
    return {indices, unindexed, {table.shape[axis]}, {table.strides[axis]}};
}

Lookup Lookup::by_lists(const TensorInfo& table, const View& indices, std::int64_t batch_axes) {
    const std::size_t leading = indices.info.rank() - 1;
    const std::int64_t end = batch_axes + indices.info.shape.back();
    const auto indexed = [&](const Dims& dims) { return Dims{dims.begin() + batch_axes, dims.begin() + end}; };
    const auto trailing = [&](const Dims& dims) { return Dims{dims.begin() + end, dims.end()}; };
    const Dims shape = followed_by(indices.info.shape, leading, trailing(table.shape));
    const Dims batch_strides = followed_by(table.strides, batch_axes, {});
    return {indices.restrided(shape, followed_by(indices.info.strides, leading, Dims(shape.size() - leading))),
            TensorInfo{shape, table.type}.with_strides(followed_by(batch_strides, leading, trailing(table.strides))),
            indexed(table.shape), indexed(table.strides), indices.info.strides.back()};
}

void launch_lookup(Builder& builder, const View& table, const Lookup& lookup, const View& dst) {
    launch_over(builder, "look_up", table, lookup, dst.info, dst);
}

void launch_list_status(Builder& builder, const TensorInfo& table, const View& indices, std::int64_t batch_axes) {
    if (!builder.operand(Slot::status))
        return;
    const View faults = builder.scratch({indices.info.shape, DataType::s64});
    const TensorInfo indexed = select_axes(table, axes_up_to(batch_axes + indices.info.shape.back()));
    launch_over(builder, "find_faults", {}, Lookup::by_lists(indexed, indices, batch_axes),
                faults.at(indices.info.rank() - 1, 0).info, faults);
    launch_status(builder, faults, {0, 1});
}

void launch_scatter(Builder& builder, const View& updates, const Lookup& lookup, std::int64_t axis,
                    ScatterReduction reduction, const View& dst) {
    // Lines that repeat their indices share one sort.
    const Dims& shape = updates.info.shape;
    Dims distinct = shape;
    TensorInfo lines = with_axis(lookup.unindexed, axis, shape[axis], 0);
    for (const std::int64_t other : axes_up_to(shape.size(), {axis}))
        if (lookup.indices.info.strides[other] == 0)
            distinct[other] = 1;
        else
            lines.strides[other] = 0;
    const View offsets = builder.scratch({distinct, DataType::s32});
    launch_over(builder, "find_offsets", {}, lookup, offsets.info, offsets);
    const Sorted sorted = launch_sort(builder, offsets, axis, shape[axis], false);

    const std::vector tensors{lines, with_axis(updates.info, axis, shape[axis], 0),
                              with_axis(broadcast_to(sorted.keys.info, shape), axis, shape[axis], 0),
                              coordinate_along(shape, axis)};
    const bool replaces = reduction == ScatterReduction::none;
    const DataType type = dst.info.type;
    const bool in_floats = is_float(type) && !replaces;
    const KernelConfig config = KernelConfig::one_lane(builder);
    builder.launch(
        config.program("index/scatter.cl")
            .define("IN_FLOATS", in_floats ? 1 : 0)
            .define("TYPE", replaces ? Conversion::between(type, type).dst : to_string(type))
            .define("REPLACES", replaces ? 1 : 0)
            .define("REDUCTION", (in_floats ? "floats_" : "longs_") + OptionText<ScatterReduction>::print(reduction)),
        {"scatter", config.groups_for(updates.info.elements()), {updates, sorted.keys, sorted.positions}, {dst}},
        ScatterArgs{to_uint(updates.info.elements()), offset_calculator(tensors, memory_order(updates.info)),
                    to_uint(shape[axis]), to_uint(updates.info.strides[axis])});
}

} // namespace cleat::detail
