#pragma once

#include <cleat/declaration.hpp>

namespace [[gnu::visibility("default")]] cleat {

struct DynamicQuantizeOptions {};

/// ONNX's DynamicQuantizeLinear: quantizes floats to the u8 `dst` by their own range, which is widened to hold 0. The
/// f32 `scale[]` and the u8 `zero_point[]` are outputs, and so `dst` has no quantization in its descriptor.
struct DynamicQuantize : OperatorByName<DynamicQuantize, DynamicQuantizeOptions> {
    static constexpr Slot zero_point{"zero_point"};
    /// Optional: `dst - zero_point` as a float, by default f16, which holds it exactly. It can be a factor of a `gemm`.
    static constexpr Slot centered{"centered"};

    static const Declaration& declaration();
};

} // namespace cleat
