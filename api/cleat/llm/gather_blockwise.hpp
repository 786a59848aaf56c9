#pragma once

#include <cleat/blockwise.hpp>
#include <cleat/declaration.hpp>

namespace [[gnu::visibility("default")]] cleat {

/// The rows that `indices` name of a quantized matrix, whose codes are `src`, as floats `[indices..., blocks
/// block_size]`.
struct GatherBlockwise
    : BlockwiseSlots,
      OperatorType<GatherBlockwise, BlockwiseOptions, Slot::src, BlockwiseSlots::scales, Slot::indices> {
    static const Declaration& declaration();
};

} // namespace cleat
