#include <cleat/index/nonzero.hpp>

#include "helpers/declaration/definition.hpp"
#include "kernels/index/selection.hpp"
#include "operators/checks.hpp"
#include "operators/elementwise.hpp"

namespace cleat {

using namespace detail;

namespace {

Operands infer_nonzero(const Operands& operands, const NonzeroOptions& options) {
    const TensorInfo& src = operands.at(Slot::src);
    check_unquantized(operands, Slot::src);
    const std::int64_t capacity = options.capacity.value_or(src.elements());
    check_range("capacity", capacity, 0, max_elements);
    return {{Slot::dst, {{std::ssize(src.shape), capacity}, DataType::s64}}, {Nonzero::count, {{1}, DataType::s32}}};
}

void build_nonzero(Builder& builder, const NonzeroOptions& /*options*/) {
    const View src = builder.operand(Slot::src), dst = builder.operand(Slot::dst),
               count = builder.operand(Nonzero::count);
    if (src.info.elements() > 0)
        return launch_nonzero(builder, src, dst, count);
    launch_zeros(builder, {dst, count});
}

} // namespace

const Declaration& Nonzero::declaration() {
    static const Defined<Options> nonzero{{
        .name = "nonzero",
        .summary = "The coordinates of the elements that are not 0",
        .types = "Any, not quantized.",
        .workspace = "Five bytes for each element.",
        .inputs = {{Slot::src, "any shape"}},
        .outputs = {{Slot::dst, "s64 [rank,capacity]: in row-major order, and then zeros"},
                    {count, "s32 [1]: their number, even past capacity"}},
        .options = {{"capacity", &Options::capacity, "if left out, the number of elements"}},
        .infer = infer_nonzero,
        .build = build_nonzero,
    }};
    return nonzero;
}

} // namespace cleat
