#pragma once

#include <cleat/activation.hpp>
#include <cleat/declaration.hpp>
#include <cleat/math.hpp>
#include <cleat/recurrent.hpp>

namespace [[gnu::visibility("default")]] cleat {

/// A clip is symmetric, and 0 turns it off.
struct LstmOptions {
    Direction direction = Direction::forward;
    bool cifg = false; ///< The input gate is 1 - f, and has no weights.
    float clip = 0;    ///< On what enters each gate's activation.
    float cell_clip = 0;
    float projection_clip = 0;
    /// For the gates i, o and f; for g; and for the cell on its way out. Three more may follow for the reverse
    /// direction of a bidirectional one. Each has its default parameters.
    std::vector<UnaryKind> activations{UnaryKind::sigmoid, UnaryKind::tanh, UnaryKind::tanh};
    Math math = Math::f32;
};

/// ONNX's LSTM over `src[T,N,I]`, with CIFG, projection and layer norm, in f32, f16 or bf16. State is f32 between
/// steps.
///
/// With D directions, H cells, P outputs (H without a projection) and G gates (i, o, f, g; with `cifg` o, f, g):
/// `weights[D,G H,I]`, `recurrence[D,G H,P]`, `bias[D,2 G H]` (two halves, summed), `peephole[D,(G - 1) H]`,
/// `norm_weights[D,G H]`, `projection[D,P,H]`, `projection_bias[D,P]`, `h0` and `h` `[D,N,P]`, `c0` and `c` `[D,N,H]`,
/// and `dst[T,D,N,P]`. At the steps from its s32 `lengths[N]` on, a stream keeps its state and its `dst` is 0. A
/// length outside [0, T] is an error, which the optional `status` reports.
struct Lstm : RecurrentSlots, OperatorType<Lstm, LstmOptions, Slot::src, Slot::weights, Slot::recurrence> {
    static constexpr Slot c0{"c0"}, peephole{"peephole"}, projection{"projection"}, projection_bias{"projection_bias"},
        norm_weights{"norm_weights"}, c{"c"};

    static const Declaration& declaration();
};

} // namespace cleat
