#include "operators/trailing_norm.hpp"

#include "helpers/tensor/layout.hpp"
#include "kernels/movement/copy.hpp"
#include "kernels/reduce/normalize.hpp"
#include "operators/checks.hpp"

namespace cleat::detail {
namespace {

Dims axes_from(std::int64_t first, std::size_t rank) { return axes_up_to(rank, axes_up_to(first)); }

Operands infer_outputs(const Operands& operands, const LayerNormOptions& options) {
    const DataType type = float_output(operands, Slot::src);
    const TensorInfo& src = operands.at(Slot::src);
    const Dims line = select_axes(src, axes_from(checked_axis("axis", options.axis, src.rank()), src.rank())).shape;
    check_magnitude("epsilon", options.epsilon);
    for (const Slot slot : {Slot::scale, Slot::bias})
        if (const TensorInfo* info = operands.find(slot);
            info != nullptr && broadcast_shapes(info->shape, line) != line)
            refuse("{} must broadcast to {}, got {}", slot.name(), to_string(line), to_string(info->shape));
    return {{Slot::dst, {src.shape, type}}};
}

/// The axes from `first` on as one, if they are evenly spaced.
std::optional<View> as_lines(const View& view, std::int64_t first) {
    const Dims axes = axes_from(first, view.info.rank());
    const std::optional<std::int64_t> stride = merged_stride(view.info, axes);
    if (!stride)
        return std::nullopt;
    return view.restrided(followed_by(view.info.shape, first, {select_axes(view.info, axes).elements()}),
                          followed_by(view.info.strides, first, {*stride}));
}

View readable_lines(Builder& builder, const View& view, std::int64_t first) {
    const std::optional<View> lines = as_lines(view, first);
    return lines ? *lines : *as_lines(copied_to(builder, view, {view.info.shape, view.info.type}), first);
}

void build(Builder& builder, const LayerNormOptions& options, std::string_view kind) {
    const View src = builder.operand(Slot::src);
    const View dst = builder.operand(Slot::dst);
    const std::int64_t axis = checked_axis("axis", options.axis, src.info.rank());
    const Dims line = select_axes(src.info, axes_from(axis, src.info.rank())).shape;
    const auto weights = [&](Slot slot) {
        const View view = builder.operand(slot);
        return view ? readable_lines(builder, view.as(broadcast_to(view.info, line)), 0) : view;
    };
    const View result = as_lines(dst, axis) ? dst : builder.scratch({dst.info.shape, dst.info.type});
    launch_normalization(builder, {.src = readable_lines(builder, src, axis),
                                   .dst = *as_lines(result, axis),
                                   .axis = axis,
                                   .kind = kind,
                                   .epsilon = options.epsilon,
                                   .scale = weights(Slot::scale),
                                   .bias = weights(Slot::bias)});
    if (result != dst)
        launch_copy(builder, result, dst);
}

} // namespace

Definition<LayerNormOptions> define_trailing_norm(std::string_view name, std::string_view summary) {
    return {
        .name = name,
        .summary = summary,
        .types = any_floats,
        .workspace = "As for softmax, and a copy of any tensor whose normalized axes are not evenly spaced.",
        .inputs = {{Slot::src, "any shape"},
                   {Slot::scale, "broadcasts to the normalized axes"},
                   {Slot::bias, "likewise", optional}},
        .outputs = {{.slot = Slot::dst, .help = "the shape of src", .in_place_of = {Slot::src}}},
        .options = {{"axis", &LayerNormOptions::axis, "the first of the axes that are normalized together"},
                    {"epsilon", &LayerNormOptions::epsilon, "added under the root"}},
        .variants = names_of(normalization_variants()),
        .infer = infer_outputs,
        .build = [name](Builder& builder, const LayerNormOptions& options) { build(builder, options, name); },
    };
}

} // namespace cleat::detail
