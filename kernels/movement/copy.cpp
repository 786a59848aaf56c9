#include "kernels/movement/copy.hpp"

#include "cl_kernels/args/elementwise.h"
#include "helpers/arithmetic.hpp"
#include "helpers/tensor/floats.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/movement/quantization.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace cleat::detail {
namespace {

/// The axis along which src is contiguous, if that is not the last and both are long enough to turn in blocks.
std::optional<std::size_t> axis_to_transpose(const TensorInfo& src) {
    const std::size_t last = src.rank() - 1;
    constexpr std::int64_t shortest = 8;
    if (src.strides[last] > 1 && src.shape[last] >= shortest)
        for (std::size_t axis = 0; axis < last; ++axis)
            if (src.strides[axis] == 1 && src.shape[axis] >= shortest)
                return axis;
    return std::nullopt;
}

void launch_transpose(Builder& builder, const View& src, const View& dst, const std::vector<TensorInfo>& tensors,
                      std::size_t column_axis, KernelConfig config, const Conversion& conversion) {
    const std::int64_t tile = config.cpu || config.group_size >= 64 ? 8 : 1;
    config.group_size = config.cpu ? 1 : tile * tile;

    const TensorInfo& to = tensors[0];
    const TensorInfo& from = tensors[1];
    const std::size_t row_axis = to.rank() - 1;
    const std::int64_t rows = to.shape[row_axis];
    const std::int64_t columns = to.shape[column_axis];
    const TransposeArgs args{
        .rows = to_int(rows),
        .columns = to_int(columns),
        .row_tiles = fast_divisor(ceil_div(rows, tile * config.lanes)),
        .column_tiles = fast_divisor(ceil_div(columns, tile * config.lanes)),
        .src_step = config.lane_stride(from, column_axis),
        .dst_step = config.lane_stride(to, row_axis),
        .src_row_stride = to_uint(from.strides[row_axis]),
        .dst_column_stride = to_uint(to.strides[column_axis]),
        .planes = offset_calculator(tensors, axes_up_to(row_axis, {static_cast<std::int64_t>(column_axis)})),
    };
    const std::int64_t groups = to.elements() / (rows * columns) * args.row_tiles.value * args.column_tiles.value;
    const auto [file, kernel] = config.cpu ? std::pair{"movement/transpose_cpu.cl", "transpose_cpu"}
                                           : std::pair{"movement/transpose.cl", "transpose"};
    builder.launch(conversion.program(config, file).define("TILE", tile), {kernel, groups, {src}, {dst}}, args);
}

} // namespace

Conversion Conversion::between(DataType src, DataType dst, bool saturate) {
    if (!saturate && src != dst && !is_float(src) && !is_float(dst))
        return {to_string(src), between(dst, dst).scalar, between(dst, dst).dst};
    // By way of a float, a large integer would be rounded twice on its way to bf16.
    const bool in_floats = is_float(src) || dst == DataType::f32 || dst == DataType::f16;
    if (src != dst)
        return {to_string(src), in_floats ? "float" : "long", to_string(dst)};
    switch (size_of(src)) {
    case 1: return {"u8", "uchar", "u8"};
    case 2: return {"s16", "short", "s16"};
    case 4: return {"s32", "int", "s32"};
    default: return {"s64", "long", "s64"};
    }
}

std::int64_t element_bits(const TensorInfo& info, long double value) {
    if (is_float(info.type))
        return float_bits(info.type, value);
    return info.quantization.empty() ? static_cast<std::int64_t>(value) : quantize(info, static_cast<float>(value));
}

void launch_copy(Builder& builder, const View& src, const View& dst, bool saturate) {
    if (dst.info.elements() == 0)
        return;
    const std::vector<TensorInfo> tensors = coalesced({dst.info, src.info});
    const KernelConfig config = KernelConfig::of(builder, std::max(size_of(src.info.type), size_of(dst.info.type)));
    const Conversion conversion = Conversion::between(src.info.type, dst.info.type, saturate);
    // Small weights are copied once, and in less time than another program takes to load.
    constexpr std::size_t small_bytes = 1 << 18;
    const bool is_small_constant = dst.info.constant && dst.info.bytes() < small_bytes;
    if (const auto axis = axis_to_transpose(tensors[1]); axis && !is_small_constant)
        return launch_transpose(builder, src, dst, tensors, *axis, config, conversion);

    const IterSpace space = elementwise_space(in_long_lines(tensors, config), config);
    builder.launch(conversion.program(config, "movement/copy.cl"),
                   {"copy", config.groups_for(space.count), {src}, {dst}}, space);
}

void launch_reverse(Builder& builder, View src, const View& dst, const Dims& axes) {
    for (const std::int64_t axis : axes)
        src.info.strides[axis] *= -1;
    launch_copy(builder, src, dst);
}

void launch_fill(Builder& builder, const View& dst, long double value) {
    if (dst.info.elements() == 0)
        return;
    const KernelConfig config = KernelConfig::of(builder, size_of(dst.info.type));
    FillArgs args{elementwise_space(coalesced({dst.info}), config), {}};
    write_i64(args.bits, element_bits(dst.info, value));
    builder.launch(Conversion::between(dst.info.type, dst.info.type).program(config, "movement/copy.cl"),
                   {"fill", config.groups_for(args.space.count), {}, {dst}}, args);
}

View copied_to(Builder& builder, const View& src, TensorInfo layout) {
    layout.constant = src.info.constant;
    layout.quantization = src.info.quantization;
    View copy = builder.scratch(layout);
    launch_copy(builder, src, copy);
    return copy;
}

View with_shape(Builder& builder, const View& src, const Dims& shape) {
    const std::optional<View> view = reshaped(src, shape);
    return view ? *view : reshaped(copied_to(builder, src, {src.info.shape, src.info.type}), shape).value();
}

View scratch_with_bias(Builder& builder, const TensorInfo& weights, View& bias) {
    if (!builder.device().shares_buffer_arguments || !weights.constant || !bias || !bias.info.constant)
        return builder.scratch(weights);
    const std::int64_t start = round_up(static_cast<std::int64_t>(weights.bytes()), 128);
    const auto size = static_cast<std::int64_t>(bias.info.bytes());
    const View both = builder.scratch(TensorInfo{{ceil_div(start + size, 8)}, DataType::s64}.as_constant());
    const View span = bias.restrided({size / static_cast<std::int64_t>(size_of(bias.info.type))}, {1});
    bias = {both.storage, static_cast<std::uint64_t>(start), bias.info};
    launch_copy(builder, span, bias.as(span.info));
    return both.as(weights);
}

} // namespace cleat::detail
