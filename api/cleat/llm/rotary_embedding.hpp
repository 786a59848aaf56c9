#pragma once

#include <cleat/declaration.hpp>

namespace [[gnu::visibility("default")]] cleat {

struct RotaryEmbeddingOptions {
    bool interleaved = false;              ///< Neighbours are pairs. Otherwise the two halves pair up.
    std::int64_t rotary_embedding_dim = 0; ///< Only the first so many elements of a head turn; 0 for all.
};

struct RotarySlots {
    static constexpr Slot cos{"cos"}, sin{"sin"};
};

/// Turns each pair `(x, y)` of `src[B,H,S,D]` into `(x cos - y sin, x sin + y cos)`. `cos` and `sin` have a value for
/// each pair: they are `[B,S,pairs]`, or with `positions` tables `[P,pairs]`. Those are `[B,S]`, or `[B]` for the first
/// of `S` positions in a row.
struct RotaryEmbedding
    : RotarySlots,
      OperatorType<RotaryEmbedding, RotaryEmbeddingOptions, Slot::src, RotarySlots::cos, RotarySlots::sin> {
    static const Declaration& declaration();
};

} // namespace cleat
