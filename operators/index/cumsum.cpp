#include <cleat/index/cumsum.hpp>

#include "helpers/declaration/definition.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/index/scan.hpp"
#include "operators/checks.hpp"
#include "operators/elementwise.hpp"

namespace cleat {

using namespace detail;

namespace {

Operands infer_cumsum(const Operands& operands, const CumsumOptions& options) {
    const TensorInfo& src = operands.at(Slot::src);
    checked_axis("axis", options.axis, src.rank());
    check_unquantized(operands, Slot::src);
    const bool has_integers = src.type == DataType::s32 || src.type == DataType::s64;
    if (!has_integers && !is_float(src.type))
        refuse("src must have the type f32, f16, bf16, s32 or s64, got {}", to_string(src.type));
    return {{Slot::dst, dense_like(src, src.shape, has_integers ? src.type : float_output(operands, Slot::src))}};
}

void build_cumsum(Builder& builder, const CumsumOptions& options) {
    const View src = builder.operand(Slot::src);
    launch_scan(builder, {src, builder.operand(Slot::dst), checked_axis("axis", options.axis, src.info.rank()),
                          options.exclusive, options.reverse});
}

} // namespace

const Declaration& Cumsum::declaration() {
    static const Defined<Options> cumsum{{
        .name = "cumsum",
        .summary = "Running sums along an axis",
        .types = "f32, f16 or bf16, in any mix if the type of dst is given. Or s32 or s64, which wrap.",
        .workspace = "For long lines, the sums of their chunks.",
        .inputs = {{Slot::src, "any shape"}},
        .outputs = {{Slot::dst, "the shape of src"}},
        .options = {{"axis", &Options::axis, "negative counts from the end"},
                    {"exclusive", &Options::exclusive, "a sum leaves out the element at its own place"},
                    {"reverse", &Options::reverse, "the sums run from the end"}},
        .infer = infer_cumsum,
        .build = build_cumsum,
    }};
    return cumsum;
}

} // namespace cleat
