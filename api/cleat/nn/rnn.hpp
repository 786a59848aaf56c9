#pragma once

#include <cleat/activation.hpp>
#include <cleat/declaration.hpp>
#include <cleat/math.hpp>
#include <cleat/recurrent.hpp>

namespace [[gnu::visibility("default")]] cleat {

struct RnnOptions {
    Direction direction = Direction::forward;
    float clip = 0;                                      ///< On what enters the activation; 0 turns it off.
    std::vector<UnaryKind> activations{UnaryKind::tanh}; ///< Another may follow for the reverse direction.
    Math math = Math::f32;
};

/// ONNX's RNN: `h = activation(x weights + h recurrence + bias)`. The shapes are as for Lstm, with one gate.
struct Rnn : RecurrentSlots, OperatorType<Rnn, RnnOptions, Slot::src, Slot::weights, Slot::recurrence> {
    static const Declaration& declaration();
};

} // namespace cleat
