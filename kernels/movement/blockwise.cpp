#include "kernels/movement/blockwise.hpp"

#include "cl_kernels/args/blockwise.h"
#include "helpers/arithmetic.hpp"
#include "helpers/tensor/layout.hpp"

namespace cleat::detail {

Blocks Blocks::rows(std::int64_t first, std::int64_t count) const {
    return {codes.slice(0, first, count), scales.slice(0, first, count), zero_points.slice(0, first, count), bits,
            block_size};
}

void Blocks::define(ProgramSource& program) const {
    program.define("BITS", bits).define("BLOCK_SIZE", block_size).define("SCALES_TYPE", to_string(scales.info.type));
    if (zero_points)
        program.define("ZEROS_TYPE", to_string(zero_points.info.type));
}

void launch_dequantize(Builder& builder, const Blocks& src, const View& indices, const View& dst) {
    if (dst.info.elements() == 0)
        return;
    const KernelConfig config = KernelConfig::of(builder, size_of(dst.info.type));
    const std::size_t last = dst.info.rank() - 1;
    const std::int64_t columns = dst.info.shape[last], items = ceil_div(columns, 2 * config.lanes);
    const DequantizeArgs args{
        .count = to_uint(dst.info.elements() / columns * items),
        .items = fast_divisor(items),
        .blocks = to_uint(src.codes.info.shape[1]),
        .rows = to_uint(src.codes.info.shape[0]),
        .columns = to_int(columns),
        .lines = offset_calculator({dst.info, (indices ? indices : dst).info}, axes_up_to(last)),
        .step = config.lane_stride(dst.info, last),
    };
    ProgramSource program = config.program("movement/dequantize.cl").define("DST_TYPE", to_string(dst.info.type));
    src.define(program);
    if (indices)
        program.define("INDEX_TYPE", to_string(indices.info.type));
    builder.launch(
        program,
        {"dequantize", config.groups_for(args.count), {src.codes, src.scales, src.zero_points, indices}, {dst}}, args);
}

void launch_quantize(Builder& builder, const View& src, const Blocks& dst) {
    const KernelConfig config = KernelConfig::of(builder, size_of(src.info.type));
    const std::int64_t blocks = dst.codes.info.shape[1], items = ceil_div(blocks * dst.bits, 8);
    const auto stride = [](const View& view, std::size_t axis) { return view ? to_uint(view.info.strides[axis]) : 0; };
    const QuantizeArgs args{
        .count = to_uint(src.info.shape[0] * items),
        .items = fast_divisor(items),
        .blocks = to_uint(blocks),
        .columns = to_int(src.info.shape[1]),
        .src_row = stride(src, 0),
        .code_row = stride(dst.codes, 0),
        .code_block = stride(dst.codes, 1),
        .code_byte = stride(dst.codes, 2),
        .scale_row = stride(dst.scales, 0),
        .scale_block = stride(dst.scales, 1),
        .zero_row = stride(dst.zero_points, 0),
        .zero_byte = stride(dst.zero_points, 1),
        .step = config.lane_stride(src.info, 1),
    };
    ProgramSource program = config.program("movement/quantize_blocks.cl");
    dst.define(program.define("SRC_TYPE", to_string(src.info.type)).define("HAS_ZERO_POINTS", dst.zero_points ? 1 : 0));
    builder.launch(program,
                   {"quantize_blocks", config.groups_for(args.count), {src}, {dst.codes, dst.scales, dst.zero_points}},
                   args);
}

} // namespace cleat::detail
