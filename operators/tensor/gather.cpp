#include <cleat/tensor/gather.hpp>

#include "helpers/declaration/definition.hpp"
#include "kernels/movement/resample.hpp"
#include "kernels/reduce/status.hpp"
#include "operators/checks.hpp"

namespace cleat {

using namespace detail;

namespace {

Operands infer_gather(const Operands& operands, const GatherOptions& options) {
    const TensorInfo& src = operands.at(Slot::src);
    const TensorInfo& indices = operands.at(Slot::indices);
    check_index_type(operands, Slot::indices);
    Dims shape = src.shape;
    const auto place = shape.erase(shape.begin() + checked_axis("axis", options.axis, src.rank()));
    shape.insert(place, indices.shape.begin(), indices.shape.end());
    if (shape.size() > max_rank)
        refuse("src and indices give dst a rank of {}; the limit is {}", shape.size(), max_rank);
    return with_status(moved_from(src, shape), operands);
}

void build_gather(Builder& builder, const GatherOptions& options) {
    const View src = builder.operand(Slot::src);
    const View indices = builder.operand(Slot::indices);
    const std::int64_t axis = checked_axis("axis", options.axis, src.info.rank());
    launch_status(builder, indices, indices_into(src.info.shape[axis]));
    if (const View dst = builder.operand(Slot::dst); dst.info.elements() > 0)
        launch_gather(builder, src, indices, dst, axis);
}

} // namespace

const Declaration& Gather::declaration() {
    static const Defined<Options> gather{{
        .name = "gather",
        .summary = "Picks entries along an axis by their indices",
        .types = "Any, with s32 or s64 indices. dst has the type and quantization of src.",
        .limits = "A negative index counts from the end. One out of range is an error, which status reports; it reads "
                  "nothing, and leaves the real value 0.",
        .inputs = {{Slot::src, "any shape"}, {Slot::indices, "any shape"}},
        .outputs = {{Slot::dst, "src with axis replaced by the axes of indices"},
                    status_slot("index out of range", "s64 [2]: the place and value of the first bad index, or -1")},
        .options = {{"axis", &Options::axis, "negative counts from the end"}},
        .infer = infer_gather,
        .build = build_gather,
    }};
    return gather;
}

} // namespace cleat
