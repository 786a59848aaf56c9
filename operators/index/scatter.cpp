#include <cleat/index/scatter.hpp>

#include "helpers/declaration/definition.hpp"
#include "kernels/index/lookup.hpp"
#include "kernels/movement/copy.hpp"
#include "kernels/reduce/status.hpp"
#include "operators/checks.hpp"
#include "operators/indexing.hpp"

namespace cleat {

using namespace detail;

namespace {

Operands infer_scatter(const Operands& operands, const ScatterOptions& options) {
    checked_elements(operands, options.axis);
    return scattered(operands, operands.at(Slot::indices).shape, options.reduction);
}

void build_scatter(Builder& builder, const ScatterOptions& options) {
    const View indices = builder.operand(Slot::indices), dst = builder.operand(Slot::dst);
    const std::int64_t axis = checked_axis("axis", options.axis, dst.info.rank());
    launch_status(builder, indices, indices_into(dst.info.shape[axis]));
    if (dst.info.elements() == 0)
        return;
    launch_copy(builder, builder.operand(Slot::src), dst);
    if (indices.info.elements() > 0)
        launch_scatter(builder, builder.operand(Scatter::updates), Lookup::along(dst.info, indices, axis), axis,
                       options.reduction, dst);
}

} // namespace

const Declaration& Scatter::declaration() {
    static const Defined<Options> scatter{{
        .name = "scatter",
        .summary = "Updates elements along an axis, each by an index of its own",
        .types = "Any, the same in src, updates and dst, with s32 or s64 indices.",
        .workspace = "The offsets of the updates, and two rounds of their merge sort.",
        .limits = "Updates that meet are applied in their order; integers wrap. A negative index counts from the end. "
                  "One out of range is an error, which status reports; it writes nothing.",
        .inputs = {{Slot::src, "any shape"},
                   {Slot::indices, "the rank of src, and no larger along the other axes"},
                   {updates, "the shape of indices"}},
        .outputs = {{.slot = Slot::dst, .help = "src, updated", .in_place_of = {Slot::src}},
                    status_slot("index out of range", "s64 [2]: the place and value of the first bad index, or -1")},
        .options = {{"axis", &Options::axis, "negative counts from the end"},
                    {"reduction", &Options::reduction, "how an update joins what is there; none replaces it"}},
        .infer = infer_scatter,
        .build = build_scatter,
    }};
    return scatter;
}

} // namespace cleat
