#include <cleat/index/top_k.hpp>

#include "helpers/declaration/definition.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/index/lookup.hpp"
#include "kernels/index/sort.hpp"
#include "kernels/movement/copy.hpp"
#include "operators/checks.hpp"

namespace cleat {

using namespace detail;

namespace {

Operands infer_top_k(const Operands& operands, const TopKOptions& options) {
    const TensorInfo& src = operands.at(Slot::src);
    Dims shape = src.shape;
    std::int64_t& size = shape[checked_axis("axis", options.axis, src.rank())];
    check_range("k", options.k, 0, size);
    check_sortable(src, "src");
    size = options.k;
    return moved_from(src, shape).add(Slot::indices, dense_like(src, shape, DataType::s64));
}

void build_top_k(Builder& builder, const TopKOptions& options) {
    const View src = builder.operand(Slot::src);
    const std::int64_t axis = checked_axis("axis", options.axis, src.info.rank());
    const View positions = launch_sort(builder, src, axis, options.k, options.largest).positions;
    launch_lookup(builder, src, Lookup::along(src.info, positions, axis), builder.operand(Slot::dst));
    if (const View indices = builder.operand(Slot::indices))
        launch_copy(builder, positions, indices);
}

} // namespace

const Declaration& TopK::declaration() {
    static const Defined<Options> top_k{{
        .name = "top_k",
        .summary = "The largest or smallest elements along an axis, in order",
        .types = "Any. dst has the type and quantization of src.",
        .workspace = "The keys and places of two rounds of a merge sort.",
        .limits =
            "Of equals the earlier comes first. A NaN is larger than any number. src has fewer than 2^30 elements.",
        .inputs = {{Slot::src, "any shape"}},
        .outputs = {{Slot::dst, "src with k along axis"}, {Slot::indices, "s64: their places along axis", optional}},
        .options = {{"k", &Options::k, "from 0 to the size of axis, which sorts it"},
                    {"axis", &Options::axis, "negative counts from the end"},
                    {"largest", &Options::largest, "otherwise the smallest"}},
        .infer = infer_top_k,
        .build = build_top_k,
    }};
    return top_k;
}

} // namespace cleat
