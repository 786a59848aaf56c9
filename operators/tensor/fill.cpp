#include <cleat/tensor/fill.hpp>

#include "helpers/declaration/definition.hpp"
#include "helpers/memory/layout.hpp"
#include "kernels/copy.hpp"

#include <cmath>

namespace cleat {

using namespace detail;

namespace {

bool can_hold(DataType type, double value) {
    if (type == DataType::f32 || type == DataType::f16)
        return true;
    const double count = std::ldexp(1.0, 8 * static_cast<int>(size_of(type)));
    const double lowest = type == DataType::u8 ? 0 : -count / 2;
    return value == std::trunc(value) && value >= lowest && value < lowest + count;
}

Operands infer_outputs(const Operands& operands, const FillOptions& options) {
    const TensorInfo* given = operands.find(Slot::dst);
    const TensorInfo hint = given != nullptr ? *given : TensorInfo{};
    const TensorInfo dst{options.shape.empty() ? hint.shape : options.shape, hint.type};
    check_descriptor(dst, "shape", true);
    if (!can_hold(dst.type, options.value))
        refuse("value must be a whole number that {} can hold, got {}", to_string(dst.type), options.value);
    return {{Slot::dst, dst}};
}

void build(Builder& builder, const FillOptions& options) {
    launch_fill(builder, builder.operand(Slot::dst), options.value);
}

} // namespace

const Declaration& Fill::declaration() {
    static const Defined<Options> fill{{
        .name = "fill",
        .summary = "Sets every element to one value",
        .outputs = {{Slot::dst, "any shape and type"}},
        .options = {{"value", &Options::value, "for an integer type, a whole number in its range"},
                    {"shape", &Options::shape, "if left out, the shape of dst"}},
        .infer = infer_outputs,
        .build = build,
    }};
    return fill;
}

} // namespace cleat
