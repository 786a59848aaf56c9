#pragma once

#include <cleat/declaration.hpp>

namespace [[gnu::visibility("default")]] cleat {

/// Floats are combined in f32, where `max` and `min` pass a NaN on. Integers wrap.
enum class ScatterReduction { none, add, mul, max, min };

struct ScatterOptions {
    std::int64_t axis = 0;
    ScatterReduction reduction = ScatterReduction::none;
};

struct ScatterSlots {
    static constexpr Slot updates{"updates"};
};

/// ONNX's ScatterElements, for any type: `dst` is `src`, with each of `updates` applied where its index points along
/// `axis`. Those that meet are applied in their order, so with no reduction the last one wins. A negative index counts
/// from the end. One out of range is an error, which the optional `status` reports; it writes nothing.
struct Scatter : ScatterSlots, OperatorType<Scatter, ScatterOptions, Slot::src, Slot::indices, ScatterSlots::updates> {
    static const Declaration& declaration();
};

} // namespace cleat
