#pragma once

#include <cleat/activation.hpp>

#include "helpers/select/variant.hpp"

namespace cleat::detail {

/// One direction of an LSTM, over a run of its steps. The views are Lstm's, without their axis of directions.
struct Recurrence {
    /// Dense f32 `[T,N,G H]`: the input's product, for all steps.
    View input_projection;
    View recurrence, bias, peephole, norm_weights, projection, projection_bias, lengths, h0, c0;
    View dst, h, c;
    std::int64_t first_step;
    std::int64_t gates;
    bool backwards;
    UnaryKind gate_function, candidate_function, cell_function;
    /// Infinite for none.
    float clip, cell_clip, projection_clip;

    [[nodiscard]] std::int64_t steps() const { return dst.info.shape[0]; }
    [[nodiscard]] std::int64_t batch_size() const { return dst.info.shape[1]; }
    [[nodiscard]] std::int64_t outputs() const { return dst.info.shape[2]; }
    [[nodiscard]] std::int64_t cells() const { return recurrence.info.shape[0] / gates; }
};

const Variants<Recurrence>& recurrence_variants();

} // namespace cleat::detail
