#include <cleat/tensor/permute.hpp>

#include "helpers/declaration/definition.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/arguments.hpp"
#include "kernels/movement/copy.hpp"

#include <algorithm>

namespace cleat {

using namespace detail;

namespace {

TensorInfo permuted(const TensorInfo& src, const PermuteOptions& options) {
    const Dims axes = axes_up_to(src.rank());
    const Dims perm = options.perm.empty() ? Dims{axes.rbegin(), axes.rend()} : options.perm;
    if (!std::ranges::is_permutation(perm, axes))
        refuse("perm must list each of the {} axes of src once, counted from 0, got {}", src.rank(), to_string(perm));
    return select_axes(src, perm);
}

Operands infer_permute(const Operands& operands, const PermuteOptions& options) {
    const TensorInfo& src = operands.at(Slot::src);
    return {{Slot::dst, TensorInfo{permuted(src, options).shape, src.type}.quantized(src.quantization)}};
}

std::optional<Expression> permute_expression(const Arguments& operands, const PermuteOptions& options) {
    Expression e;
    e.load(operands[Slot::src].as(permuted(operands[Slot::src].info, options)));
    return e;
}

void build_permute(Builder& builder, const PermuteOptions& options) {
    const View src = builder.operand(Slot::src);
    launch_copy(builder, src.as(permuted(src.info, options)), builder.operand(Slot::dst));
}

} // namespace

const Declaration& Permute::declaration() {
    static const Defined<Options> permute{{
        .name = "permute",
        .summary = "Reorders the axes",
        .types = "Any. dst has the type and quantization of src.",
        .inputs = {{Slot::src, "any shape"}},
        .outputs = {{Slot::dst, "axis i is axis perm[i] of src"}},
        .options = {{"perm", &Options::perm, "if left out, the axes reversed"}},
        .infer = infer_permute,
        .build = build_permute,
        .expression = permute_expression,
    }};
    return permute;
}

} // namespace cleat
