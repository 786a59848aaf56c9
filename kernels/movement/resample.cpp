#include "kernels/movement/resample.hpp"

#include "helpers/tensor/layout.hpp"
#include "kernels/movement/copy.hpp"

#include <algorithm>

namespace cleat::detail {
namespace {

/// `positions` are what cl_kernels/args/resample.h iterates over after dst.
void launch_pass(Builder& builder, const View& src, const View& indices, const View& dst,
                 const std::array<TensorInfo, 3>& positions, ResampleArgs args, const std::string& mode) {
    const std::vector<TensorInfo> tensors = coalesced({dst.info, positions[0], positions[1], positions[2]});
    const std::size_t last = tensors[0].rank() - 1;
    KernelConfig config = KernelConfig::of(builder, std::max(size_of(src.info.type), size_of(dst.info.type)))
                              .narrowed_to_fit({dst.as(tensors[0]), dst.as(tensors[1])}, last);
    for (const AxisMap& map : args.axes)
        if (!config.cpu && map.stride % config.lanes != 0)
            config.lanes = 1;
    args.space = iter_space(tensors, config);

    const Conversion conversion = mode == "linear" ? Conversion::through_floats(src.info.type, dst.info.type)
                                                   : Conversion::between(src.info.type, dst.info.type);
    builder.launch(conversion.program(config, "movement/resample.cl")
                       .define("MODE", "map_" + mode)
                       .define("INDEX_TYPE", to_string(indices ? indices.info.type : DataType::s64)),
                   {"resample", config.groups_for(args.space.count), {src, indices}, {dst}}, args);
}

/// A map of an axis of one element, for the kernel's second axis when there is none.
AxisMap only_element() {
    AxisMap map = padded_axis(0, 0).map;
    map.input = 1;
    write_i64(map.denominator, 1);
    write_i64(map.round_up_from, 1);
    return map;
}

void launch_two_axes(Builder& builder, const View& src, const View& dst, std::span<const MappedAxis> axes,
                     const std::string& mode, long double fill) {
    const TensorInfo nowhere = broadcast_to({}, dst.info.shape);
    std::array positions{src.info, nowhere, nowhere};
    positions[0].shape = dst.info.shape;
    ResampleArgs args{.space = {}, .axes = {only_element(), only_element()}, .fill = {}};
    for (std::size_t i = 0; i < axes.size(); ++i) {
        const auto& [axis, map] = axes[i];
        args.axes[i] = map;
        args.axes[i].input = to_int(src.info.shape[axis]);
        args.axes[i].stride = to_uint(src.info.strides[axis]);
        positions[0].strides[axis] = 0;
        positions[i + 1].strides[axis] = 1;
    }
    write_i64(args.fill, element_bits(dst.info, fill));
    launch_pass(builder, src, {}, dst, positions, args, mode);
}

} // namespace

MappedAxis padded_axis(std::int64_t axis, std::int64_t before, std::int64_t spacing) {
    MappedAxis padded{axis, {}};
    padded.map.before = to_int(before);
    padded.map.spacing = fast_divisor(spacing);
    return padded;
}

void launch_resample(Builder& builder, View src, const View& dst, std::vector<MappedAxis> axes, const std::string& mode,
                     long double fill) {
    if (src.info.elements() == 0)
        return launch_fill(builder, dst, fill);
    if (axes.empty())
        return launch_copy(builder, src, dst);

    // The kernel takes two axes at a time. Shrinking first keeps what lies between no larger than either end.
    std::ranges::stable_partition(axes, [&](auto& one) { return dst.info.shape[one.axis] < src.info.shape[one.axis]; });
    std::span<const MappedAxis> left{axes};
    for (; left.size() > 2; left = left.subspan(2)) {
        Dims shape = src.info.shape;
        for (const MappedAxis& one : left.first(2))
            shape[one.axis] = dst.info.shape[one.axis];
        const View between = builder.scratch(
            mode == "linear" ? dense_like(dst.info, shape, DataType::f32)
                             : dense_like(dst.info, shape, dst.info.type).quantized(dst.info.quantization));
        launch_two_axes(builder, src, between, left.first(2), mode, fill);
        src = between;
    }
    launch_two_axes(builder, src, dst, left, mode, fill);
}

void launch_gather(Builder& builder, const View& src, const View& indices, const View& dst, std::int64_t axis) {
    const TensorInfo nowhere = broadcast_to({}, dst.info.shape);
    std::array positions{src.info, nowhere, nowhere};
    positions[0].shape = dst.info.shape;
    Dims& strides = positions[0].strides;
    strides.insert(strides.erase(strides.begin() + axis), indices.info.rank(), 0);
    std::ranges::copy(indices.info.strides, positions[1].strides.begin() + axis);

    ResampleArgs args{.space = {}, .axes = {only_element(), only_element()}, .fill = {}};
    args.axes[0].input = to_int(src.info.shape[axis]);
    args.axes[0].stride = to_uint(src.info.strides[axis]);
    write_i64(args.fill, element_bits(dst.info, 0));
    launch_pass(builder, src, indices, dst, positions, args, "gather");
}

} // namespace cleat::detail
