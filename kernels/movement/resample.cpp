#include "kernels/movement/resample.hpp"

#include "helpers/arithmetic.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/movement/copy.hpp"

#include <algorithm>

namespace cleat::detail {
namespace {

struct Pass {
    View src, indices, dst;
    std::vector<TensorInfo> tensors; ///< What cl_kernels/args/resample.h iterates over.
    ResampleArgs args;
    std::string mode;

    [[nodiscard]] ProgramSource program(const KernelConfig& config, std::string_view file) const {
        const Conversion conversion = mode == "linear" ? Conversion::through_floats(src.info.type, dst.info.type)
                                                       : Conversion::between(src.info.type, dst.info.type);
        return conversion.program(config, file)
            .define("MODE", "map_" + mode)
            .define("INDEX_TYPE", to_string(indices ? indices.info.type : DataType::s64));
    }
};

void launch_gpu(Builder& builder, KernelConfig config, Pass pass) {
    const std::vector<TensorInfo>& tensors = pass.tensors;
    config = config.narrowed_to_fit({pass.dst.as(tensors[0]), pass.dst.as(tensors[1])}, tensors[0].rank() - 1);
    for (const AxisMap& map : pass.args.axes)
        if (map.stride % config.lanes != 0)
            config.lanes = 1;
    pass.args.space = iter_space(tensors, config);
    builder.launch(pass.program(config, "movement/resample.cl"),
                   {"resample", config.groups_for(pass.args.space.count), {pass.src, pass.indices}, {pass.dst}},
                   pass.args);
}

void launch_cpu(Builder& builder, KernelConfig config, Pass pass) {
    // A GPU reserves the private arrays for every work-item that it could hold.
    const std::int64_t run = builder.device().kind == Device::Kind::cpu ? 256 : 16, lines = 32;
    std::vector<TensorInfo> tensors = in_long_lines(std::move(pass.tensors), config);
    const auto runs_along = [&](std::size_t axis) { return tensors[2 + axis].strides.back() != 0; };
    if (runs_along(1) && !runs_along(0)) {
        std::swap(tensors[2], tensors[3]);
        std::swap(pass.args.axes[0], pass.args.axes[1]);
    }
    config = {.cpu = true, .group_size = 1, .lanes = runs_along(0) ? 1 : config.lanes};
    const IterSpace& space = pass.args.space = iter_space(tensors, {.cpu = true, .group_size = 1, .lanes = run});
    const std::int64_t groups = ceil_div(space.count / space.chunks.value, lines) * space.chunks.value;
    builder.launch(pass.program(config, "movement/resample_cpu.cl").define("RUN", run).define("LINES", lines),
                   {"resample_cpu", groups, {pass.src, pass.indices}, {pass.dst}}, pass.args);
}

/// `positions` are the tensors after dst.
void launch_pass(Builder& builder, const View& src, const View& indices, const View& dst,
                 const std::array<TensorInfo, 3>& positions, const ResampleArgs& args, const std::string& mode) {
    const KernelConfig config = KernelConfig::widest(builder, std::max(size_of(src.info.type), size_of(dst.info.type)));
    (config.cpu ? launch_cpu : launch_gpu)(
        builder, config,
        {src, indices, dst, coalesced({dst.info, positions[0], positions[1], positions[2]}), args, mode});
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
