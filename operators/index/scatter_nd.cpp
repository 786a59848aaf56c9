#include <cleat/index/scatter_nd.hpp>

#include "helpers/declaration/definition.hpp"
#include "kernels/index/lookup.hpp"
#include "kernels/movement/copy.hpp"
#include "operators/checks.hpp"
#include "operators/indexing.hpp"

namespace cleat {

using namespace detail;

namespace {

Operands infer_scatter_nd(const Operands& operands, const ScatterNdOptions& options) {
    return scattered(operands, checked_lists(operands, 0), options.reduction);
}

void build_scatter_nd(Builder& builder, const ScatterNdOptions& options) {
    const View indices = builder.operand(Slot::indices), updates = builder.operand(ScatterNd::updates),
               dst = builder.operand(Slot::dst);
    launch_list_status(builder, dst.info, indices, 0);
    if (dst.info.elements() == 0)
        return;
    launch_copy(builder, builder.operand(Slot::src), dst);
    if (updates.info.elements() == 0)
        return;
    // Any two slices may meet, so all go along one axis.
    const std::int64_t depth = indices.info.shape.back(), entries = indices.info.elements() / depth;
    const Lookup lookup = Lookup::by_lists(dst.info, with_shape(builder, indices, {entries, depth}), 0);
    launch_scatter(builder, with_shape(builder, updates, lookup.unindexed.shape), lookup, 0, options.reduction, dst);
}

} // namespace

const Declaration& ScatterNd::declaration() {
    static const Defined<Options> scatter_nd{{
        .name = "scatter_nd",
        .summary = "Updates slices by lists of coordinates",
        .types = "Any, the same in src, updates and dst, with s32 or s64 indices.",
        .workspace = "The offsets of the updates, and two rounds of their merge sort.",
        .limits = "Updates that meet are applied in their order; integers wrap. A negative index counts from the end. "
                  "One out of range is an error, which status reports; it writes nothing.",
        .inputs = {{Slot::src, "[K axes, S...]"}, {Slot::indices, "[E..., K]"}, {updates, "[E..., S...]"}},
        .outputs = {{.slot = Slot::dst, .help = "src, updated", .in_place_of = {Slot::src}},
                    status_slot("index out of range", "s64 [2]: the place and value of the first bad index, or -1")},
        .options = {{"reduction", &Options::reduction, "how an update joins what is there; none replaces it"}},
        .infer = infer_scatter_nd,
        .build = build_scatter_nd,
    }};
    return scatter_nd;
}

} // namespace cleat
