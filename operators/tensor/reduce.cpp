#include <cleat/tensor/reduce.hpp>

#include "helpers/declaration/definition.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/movement/copy.hpp"
#include "kernels/reduce/reduce.hpp"
#include "operators/checks.hpp"

#include <algorithm>

namespace cleat {

using namespace detail;

namespace {

Dims axes_of(const TensorInfo& src, const ReduceOptions& options) {
    if (gives_index(options.kind) && options.axes.size() > 1)
        refuse("axes must be one axis for argmin and argmax, got {}", to_string(options.axes));
    return checked_axes(gives_index(options.kind) && options.axes.empty() ? Dims{0} : options.axes, src.rank());
}

bool has_neutral_element(ReduceKind kind) {
    return kind == ReduceKind::sum || kind == ReduceKind::sum_square || kind == ReduceKind::l2 ||
           kind == ReduceKind::prod;
}

Operands infer_reduce(const Operands& operands, const ReduceOptions& options) {
    const TensorInfo& src = operands.at(Slot::src);
    const std::string kind = checked_choice("kind", options.kind);
    if (src.type == DataType::s16 || (src.type == DataType::s32 && !src.quantization.empty()))
        refuse("src must have the type f32, f16, bf16, u8, s8, or plain s32 or s64, got {}", to_string(src));
    if (options.kind == ReduceKind::l2 && !is_float(src.type))
        refuse("the kind l2 needs a floating-point src, got {}", to_string(src.type));
    const Dims axes = axes_of(src, options);
    Dims shape = src.shape;
    for (const std::int64_t axis : axes)
        shape[axis] = 1;

    TensorInfo dst = dense_like(src, shape, gives_index(options.kind) ? DataType::s64 : src.type);
    if (src.elements() == 0 && dst.elements() > 0 && !has_neutral_element(options.kind))
        refuse("src has no elements along axes {}, and the {} of none is undefined", to_string(axes), kind);
    if (is_float(dst.type) || is_byte(dst.type)) {
        const TensorInfo result = real_valued_output(operands, src.quantization);
        dst.type = result.type;
        dst.quantization = result.quantization;
    }
    return {{Slot::dst, options.keepdims ? dst : select_axes(dst, axes_up_to(dst.rank(), axes))}};
}

void build_reduce(Builder& builder, const ReduceOptions& options) {
    const View src = builder.operand(Slot::src);
    View dst = builder.operand(Slot::dst);
    if (src.info.elements() == 0)
        return launch_fill(builder, dst, options.kind == ReduceKind::prod ? 1 : 0);
    Dims axes = options.keepdims ? Dims{} : axes_of(src.info, options);
    std::ranges::sort(axes);
    for (const std::int64_t axis : axes)
        for (Dims* dims : {&dst.info.shape, &dst.info.strides})
            dims->insert(dims->begin() + axis, 1);
    launch_reduction(builder, {src, dst, options.kind, options.select_last_index});
}

} // namespace

const Declaration& Reduce::declaration() {
    static const Defined<Options> reduce{{
        .name = "reduce",
        .summary = "Sums, products, extremes and their positions, along any axes",
        .types =
            "f32, f16, bf16, u8, s8, s32 or s64; for l2, the first three. dst is s64 for argmin and argmax. Otherwise "
            "it has the type of src or, for floats, any of theirs; for u8 and s8 it may have a quantization of its "
            "own.",
        .workspace = "Partial results, when the axes are not adjacent in memory or there are few long lines.",
        .limits =
            "Of no elements, only sum, sum_square, l2 and prod are defined. A NaN wins an extreme. Sums and products "
            "of s32 and s64 are computed in 64 bits that wrap, and an s32 result saturates. Their mean is exact, "
            "and truncates.",
        .inputs = {{Slot::src, "any shape"}},
        .outputs = {{Slot::dst, "the shape of src, with the reduced axes at 1 or dropped"}},
        .options = {{"kind", &Options::kind, "the reduction; l2 is the root of sum_square"},
                    {"axes", &Options::axes, "if left out, all; for argmin and argmax one, by default 0"},
                    {"keepdims", &Options::keepdims, "keeps the reduced axes at size 1"},
                    {"select_last_index", &Options::select_last_index, "argmin and argmax take the last among equals"}},
        .infer = infer_reduce,
        .build = build_reduce,
    }};
    return reduce;
}

} // namespace cleat
