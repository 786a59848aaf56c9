#pragma once

#include <cleat/declaration.hpp>

namespace [[gnu::visibility("default")]] cleat {

struct GatherOptions {
    std::int64_t axis = 0;
};

/// ONNX's Gather, for any type: `dst` is `src` with `axis` replaced by the axes of the s32 or s64 `indices`. A negative
/// index counts from the end. One out of range is an error, which the optional `status` reports; it reads nothing, and
/// leaves the real value 0. `dst` has the quantization of `src`.
struct Gather : OperatorType<Gather, GatherOptions, Slot::src, Slot::indices> {
    static const Declaration& declaration();
};

} // namespace cleat
