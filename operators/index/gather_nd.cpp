#include <cleat/index/gather_nd.hpp>

#include "helpers/declaration/definition.hpp"
#include "kernels/index/lookup.hpp"
#include "operators/checks.hpp"
#include "operators/indexing.hpp"

namespace cleat {

using namespace detail;

namespace {

Operands infer_gather_nd(const Operands& operands, const GatherNdOptions& options) {
    const TensorInfo& src = operands.at(Slot::src);
    const TensorInfo dst{checked_lists(operands, options.batch_dims), src.type};
    return with_status({{Slot::dst, dst.quantized(src.quantization)}}, operands);
}

void build_gather_nd(Builder& builder, const GatherNdOptions& options) {
    const View src = builder.operand(Slot::src), indices = builder.operand(Slot::indices);
    launch_list_status(builder, src.info, indices, options.batch_dims);
    launch_lookup(builder, src, Lookup::by_lists(src.info, indices, options.batch_dims), builder.operand(Slot::dst));
}

} // namespace

const Declaration& GatherNd::declaration() {
    static const Defined<Options> gather_nd{{
        .name = "gather_nd",
        .summary = "Picks slices by lists of coordinates",
        .types = "Any, with s32 or s64 indices. dst has the type and quantization of src.",
        .workspace = "For status, an s64 for each index.",
        .limits = "A negative index counts from the end. One out of range is an error, which status reports; it reads "
                  "nothing, and leaves the real value 0.",
        .inputs = {{Slot::src, "[B..., K axes, S...]"}, {Slot::indices, "[B..., E..., K]"}},
        .outputs = {{Slot::dst, "[B..., E..., S...]"},
                    status_slot("index out of range", "s64 [2]: the place and value of the first bad index, or -1")},
        .options = {{"batch_dims", &Options::batch_dims, "the number of axes B"}},
        .infer = infer_gather_nd,
        .build = build_gather_nd,
    }};
    return gather_nd;
}

} // namespace cleat
