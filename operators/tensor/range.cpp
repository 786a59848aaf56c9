#include <cleat/tensor/range.hpp>

#include "helpers/declaration/definition.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/elementwise/generate.hpp"
#include "operators/checks.hpp"

#include <cmath>

namespace cleat {

using namespace detail;

namespace {

Operands infer_range(const Operands& operands, const RangeOptions& options) {
    const TensorInfo* given = operands.find(Slot::dst);
    const TensorInfo hint{{}, given != nullptr ? given->type : DataType::f32};
    check_fill_value("start", options.start, hint);
    check_fill_value("limit", options.limit, hint);
    check_fill_value("delta", options.delta, {{}, is_float(hint.type) ? hint.type : DataType::s64});
    // ONNX Runtime takes the difference of floats in their own precision.
    const long double span = options.limit - options.start;
    const long double steps =
        is_float(hint.type) ? static_cast<float>(span) / static_cast<double>(options.delta) : span / options.delta;
    if (!std::isfinite(steps) || !std::isfinite(options.delta) || steps > max_elements)
        refuse("delta must lead from start to limit in at most {} steps", max_elements);
    return {{Slot::dst, {{static_cast<std::int64_t>(std::max(std::ceil(steps), 0.0L))}, hint.type}}};
}

void build_range(Builder& builder, const RangeOptions& options) {
    launch_range(builder, builder.operand(Slot::dst), options.start, options.delta);
}

} // namespace

const Declaration& Range::declaration() {
    static const Defined<Options> range{{
        .name = "range",
        .summary = "Evenly spaced numbers",
        .types = "Any, not quantized. Floats are computed in f32.",
        .outputs = {{Slot::dst, "[ceil((limit - start) / delta)], or empty"}},
        .options = {{"start", &Options::start, "the first"},
                    {"limit", &Options::limit, "the first that is left out"},
                    {"delta", &Options::delta, "the step, of either sign"}},
        .infer = infer_range,
        .build = build_range,
    }};
    return range;
}

} // namespace cleat
