#include <cleat/index/gather_elements.hpp>

#include "helpers/declaration/definition.hpp"
#include "kernels/index/lookup.hpp"
#include "kernels/reduce/status.hpp"
#include "operators/checks.hpp"
#include "operators/indexing.hpp"

namespace cleat {

using namespace detail;

namespace {

Operands infer_gather_elements(const Operands& operands, const GatherElementsOptions& options) {
    checked_elements(operands, options.axis);
    return with_status(moved_from(operands.at(Slot::src), operands.at(Slot::indices).shape), operands);
}

void build_gather_elements(Builder& builder, const GatherElementsOptions& options) {
    const View src = builder.operand(Slot::src), indices = builder.operand(Slot::indices);
    const std::int64_t axis = checked_axis("axis", options.axis, src.info.rank());
    launch_status(builder, indices, indices_into(src.info.shape[axis]));
    launch_lookup(builder, src, Lookup::along(src.info, indices, axis), builder.operand(Slot::dst));
}

} // namespace

const Declaration& GatherElements::declaration() {
    static const Defined<Options> gather_elements{{
        .name = "gather_elements",
        .summary = "Picks each element along an axis by an index of its own",
        .types = "Any, with s32 or s64 indices. dst has the type and quantization of src.",
        .limits = "A negative index counts from the end. One out of range is an error, which status reports; it reads "
                  "nothing, and leaves the real value 0.",
        .inputs = {{Slot::src, "any shape"}, {Slot::indices, "the rank of src, and no larger along the other axes"}},
        .outputs = {{Slot::dst, "the shape of indices"},
                    status_slot("index out of range", "s64 [2]: the place and value of the first bad index, or -1")},
        .options = {{"axis", &Options::axis, "negative counts from the end"}},
        .infer = infer_gather_elements,
        .build = build_gather_elements,
    }};
    return gather_elements;
}

} // namespace cleat
