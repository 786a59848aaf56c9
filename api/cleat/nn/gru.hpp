#pragma once

#include <cleat/activation.hpp>
#include <cleat/declaration.hpp>
#include <cleat/math.hpp>
#include <cleat/recurrent.hpp>

namespace [[gnu::visibility("default")]] cleat {

struct GruOptions {
    Direction direction = Direction::forward;
    /// The reset gate scales the state's product, as in PyTorch, and not the state.
    bool linear_before_reset = false;
    float clip = 0; ///< On what enters each activation; 0 turns it off.
    /// For the gates z and r, and for the candidate. Two more may follow for the reverse direction.
    std::vector<UnaryKind> activations{UnaryKind::sigmoid, UnaryKind::tanh};
    Math math = Math::f32;
};

/// ONNX's GRU. The shapes are as for Lstm, with the three gates z, r and h.
struct Gru : RecurrentSlots, OperatorType<Gru, GruOptions, Slot::src, Slot::weights, Slot::recurrence> {
    static const Declaration& declaration();
};

} // namespace cleat
