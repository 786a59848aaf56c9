#include <cleat/llm/cache_append.hpp>

#include "helpers/declaration/definition.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/attention/cache.hpp"
#include "kernels/reduce/status.hpp"
#include "operators/checks.hpp"

namespace cleat {

using namespace detail;

namespace {

Operands infer_cache_append(const Operands& operands, const CacheAppendOptions& options) {
    const TensorInfo &src = operands.at(Slot::src), &cache = operands.at(CacheAppend::cache);
    const std::int64_t axis = checked_axis("axis", options.axis, src.rank());
    if (axis == 0)
        refuse("axis must not be the first, which is that of the conversations");
    Dims shape = src.shape;
    shape[axis] = cache.rank() == src.rank() ? std::max(cache.shape[axis], shape[axis]) : shape[axis];
    check_shape(operands, CacheAppend::cache, shape);
    if (!(is_float(src.type) && is_float(cache.type)))
        check_type(operands, CacheAppend::cache, src.type);
    check_index_type(operands, Slot::positions);
    check_shape(operands, Slot::positions, {shape[0]});
    return with_status({{CacheAppend::cache, cache.quantized(src.quantization)}}, operands);
}

void build_cache_append(Builder& builder, const CacheAppendOptions& options) {
    const View src = builder.operand(Slot::src), cache = builder.operand(CacheAppend::cache);
    const View positions = builder.operand(Slot::positions);
    const std::int64_t axis = checked_axis("axis", options.axis, src.info.rank());
    launch_status(builder, positions,
                  {0, static_cast<std::uint64_t>(cache.info.shape[axis] - src.info.shape[axis] + 1)});
    launch_cache_append(builder, src, positions, cache, axis);
}

} // namespace

const Declaration& CacheAppend::declaration() {
    static const Defined<Options> append{{
        .name = "cache_append",
        .summary = "Writes new keys or values into a cache, in place, at a position for each conversation",
        .types = "Any, the same in src and cache unless both are floats. positions is s32 or s64.",
        .limits = "A position that is negative, or from which the entries do not all fit, is an error, which status "
                  "reports. Nothing is then written for that conversation.",
        .inputs = {{Slot::src, "[B, ...], with the new entries along axis"},
                   {Slot::positions, "[B], where the first of them goes"}},
        .outputs = {{.slot = cache, .help = "the shape of src, with its capacity along axis", .is_state = true},
                    status_slot("the cache is full, or the position negative",
                                "s64 [2]: the first conversation that does not fit and its position, or -1")},
        .options = {{"axis", &Options::axis, "that of the positions; negative counts from the end"}},
        .infer = infer_cache_append,
        .build = build_cache_append,
    }};
    return append;
}

} // namespace cleat
