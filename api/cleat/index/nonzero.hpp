#pragma once

#include <cleat/declaration.hpp>

#include <optional>

namespace [[gnu::visibility("default")]] cleat {

struct NonzeroOptions {
    std::optional<std::int64_t> capacity{}; ///< By default, room for all elements.
};

/// ONNX's NonZero, for any type: the s64 `dst[rank,capacity]` has the coordinates of the elements that are not 0, in
/// row-major order, and then zeros. The s32 `count[1]` is their number, even past the capacity.
struct Nonzero : OperatorByName<Nonzero, NonzeroOptions> {
    static constexpr Slot count{"count"};

    static const Declaration& declaration();
};

} // namespace cleat
