#include "kernels/index/selection.hpp"

#include "cl_kernels/args/index.h"
#include "helpers/tensor/layout.hpp"
#include "kernels/elementwise/elementwise.hpp"
#include "kernels/index/scan.hpp"
#include "kernels/index/sort.hpp"
#include "kernels/movement/copy.hpp"

namespace cleat::detail {

void launch_zeros(Builder& builder, std::initializer_list<View> outputs) {
    for (const View& output : outputs)
        if (output.info.elements() > 0)
            launch_fill(builder, output, 0);
}

void launch_nonzero(Builder& builder, const View& src, const View& dst, const View& count) {
    const std::int64_t length = src.info.elements(), capacity = dst.info.shape[1];
    Expression is_nonzero;
    const Expression::Value value = is_nonzero.load(src);
    is_nonzero.compare(CompareKind::not_equal, value, is_nonzero.constant(0, !is_float(src.info.type)));
    const View flags = builder.scratch({src.info.shape, DataType::u8}),
               ranks = builder.scratch({{length}, DataType::s32});
    launch_elementwise(builder, is_nonzero, flags);
    launch_scan(builder, {flags.restrided({length}, {1}), ranks, 0});

    NonzeroArgs args{to_uint(length),
                     to_uint(capacity),
                     to_int(dst.info.shape[0]),
                     {},
                     to_uint(dst.info.strides[0]),
                     to_uint(dst.info.strides[1])};
    std::transform(src.info.shape.rbegin(), src.info.shape.rend(), args.sizes, fast_divisor);
    const KernelConfig config = KernelConfig::one_lane(builder);
    builder.launch(config.program("index/nonzero.cl"),
                   {"list_nonzeros", config.groups_for(std::max(length, capacity)), {ranks}, {dst, count}}, args);
}

void launch_suppression(Builder& builder, const NonMaxSuppressionOptions& options, std::int64_t most) {
    const View boxes = builder.operand(NonMaxSuppression::boxes), scores = builder.operand(NonMaxSuppression::scores),
               dst = builder.operand(Slot::dst);
    const Dims& shape = scores.info.shape;
    const std::int64_t lines = shape[0] * shape[1], capacity = dst.info.shape[0];
    SuppressionArgs args{
        .classes = fast_divisor(shape[1]),
        .most = fast_divisor(most),
        .lines = to_uint(lines),
        .boxes = to_uint(shape[2]),
        .box_strides = {},
        .score_strides = {},
        .center_point_box = options.center_point_box ? 1 : 0,
        .has_score_threshold = options.score_threshold ? 1 : 0,
        .iou_threshold = options.iou_threshold,
        .score_threshold = options.score_threshold.value_or(0),
        .capacity = to_uint(capacity),
        .row_stride = to_uint(dst.info.strides[0]),
        .field_stride = to_uint(dst.info.strides[1]),
    };
    std::ranges::transform(boxes.info.strides, args.box_strides, to_uint);
    std::ranges::transform(scores.info.strides, args.score_strides, to_uint);

    KernelConfig config = KernelConfig::one_lane(builder);
    config.group_size = config.cpu ? 1 : config.group_size;
    const ProgramSource program = config.program("index/suppression.cl")
                                      .define("BOX_TYPE", to_string(boxes.info.type))
                                      .define("SCORE_TYPE", to_string(scores.info.type));
    const View order = launch_sort(builder, scores, 2, shape[2], true).positions;
    const View kept = builder.scratch({{lines, most}, DataType::s32}),
               counts = builder.scratch({{lines}, DataType::s32});
    builder.launch(
        program,
        {"suppress", lines, {boxes, scores, order}, {kept, builder.scratch({{lines, most, 4}, DataType::f32}), counts}},
        args);
    const View ends = lines > 1 ? builder.scratch(counts.info) : counts;
    if (lines > 1)
        launch_scan(builder, {counts, ends, 0});
    builder.launch(program,
                   {"list_kept",
                    config.groups_for(std::max(lines * most, capacity)),
                    {kept, ends},
                    {dst, builder.operand(NonMaxSuppression::count)}},
                   args);
}

} // namespace cleat::detail
