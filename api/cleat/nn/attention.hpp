#pragma once

#include <cleat/declaration.hpp>

#include <optional>

namespace [[gnu::visibility("default")]] cleat {

struct AttentionOptions {
    std::optional<float> scale{}; ///< Positive. By default `1 / sqrt(D)`.
    bool is_causal = false;       ///< A query sees no key past its own position.
    std::int64_t window = 0;      ///< Unless 0, a query sees only keys that are fewer than so many positions away.
    float softcap = 0;            ///< Unless 0, a score `s` becomes `softcap tanh(s / softcap)`, before the mask.
    bool safe_softmax = true;     ///< A query that sees no key gives zeros. Otherwise NaN, as `softmax` would.
};

struct AttentionSlots {
    static constexpr Slot q{"q"}, k{"k"}, v{"v"}, mask{"mask"}, lengths{"lengths"};
};

/// `dst[B,H,S,E] = softmax(scale q[B,H,S,D] k[B,G,T,D]^T + mask) v[B,G,T,E]`, in f32, f16 or bf16, without ever storing
/// the scores. `G` divides `H`, and head `h` uses the keys and values of `h / (H / G)`.
///
/// The optional `mask` broadcasts to `[B,H,S,T]`. It is added, or if it is u8, hides the keys where it is 0. The
/// optional s32 `lengths[B]` are the numbers of keys in use. The queries have the last `S` positions among those.
struct Attention : AttentionSlots,
                   OperatorType<Attention, AttentionOptions, AttentionSlots::q, AttentionSlots::k, AttentionSlots::v> {
    static constexpr std::int64_t max_head_size = 256;

    static const Declaration& declaration();
};

} // namespace cleat
