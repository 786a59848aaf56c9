#pragma once

#include <cleat/blockwise.hpp>
#include <cleat/declaration.hpp>

namespace [[gnu::visibility("default")]] cleat {

/// Turns the floats `src[N,K]` into the codes `dst` and their `scales`. With the optional u8 output `zero_points` the
/// codes span each block's range, and otherwise the lowest code stands for its element of the greatest magnitude.
struct QuantizeBlockwise : BlockwiseSlots, OperatorByName<QuantizeBlockwise, BlockwiseOptions> {
    static const Declaration& declaration();
};

} // namespace cleat
